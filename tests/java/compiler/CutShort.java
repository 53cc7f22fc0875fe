import static java.nio.file.StandardOpenOption.*;

import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;

/** Reads and writes a mapped file in compiled code, before and after it has lost its pages. */
public class CutShort {
    static long use(ByteBuffer buffer, boolean writes) {
        long sum = 0;
        for (int i = 0; i < 1000; i++) {
            if (writes) buffer.putInt(i * 4, i);
            else sum += buffer.getLong(i);
        }
        return sum;
    }

    public static void main(String[] arguments) throws Exception {
        try (var file = FileChannel.open(Files.createTempFile("cut", null), READ, WRITE, DELETE_ON_CLOSE)) {
            ByteBuffer buffer = file.map(FileChannel.MapMode.READ_WRITE, 0, 4096);
            for (int round = 0; round < 100; round++) use(buffer, round % 2 == 0);
            file.truncate(0);
            for (boolean writes : new boolean[] {false, true}) {
                try {
                    use(buffer, writes);
                } catch (InternalError expected) {
                    System.out.println("InternalError");
                }
            }
        }
    }
}
