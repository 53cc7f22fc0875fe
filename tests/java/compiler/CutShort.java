import static java.nio.file.StandardOpenOption.*;

import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;

/** Reads and writes a mapped file in compiled code, before and after it has lost its pages. */
public class CutShort {
    static long use(ByteBuffer buffer, int way) {
        long sum = 0;
        byte[] bytes = new byte[50];
        for (int i = 0; i < 1000; i++) {
            switch (way) {
                case 0 -> sum += buffer.getLong(i);
                case 1 -> buffer.putInt(i * 4, i);
                case 2 -> buffer.get(i, bytes);
                default -> buffer.put(i, bytes);
            }
        }
        return sum;
    }

    public static void main(String[] arguments) throws Exception {
        try (var file = FileChannel.open(Files.createTempFile("cut", null), READ, WRITE, DELETE_ON_CLOSE)) {
            ByteBuffer buffer = file.map(FileChannel.MapMode.READ_WRITE, 0, 4096);
            for (int round = 0; round < 100; round++) use(buffer, round % 4);
            file.truncate(0);
            for (int way = 0; way < 4; way++) {
                try {
                    use(buffer, way);
                } catch (InternalError expected) {
                    System.out.println("InternalError");
                }
            }
        }
    }
}
