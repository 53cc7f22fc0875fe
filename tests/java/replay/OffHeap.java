import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.Random;

/** Makes the same random accesses to a mapping and to an array, mostly near the ends of pages, while the kernel writes too. */
public class OffHeap {
    static final int PAGE = 4096;
    static final int PAGES = 100;

    static long access(ByteBuffer buffer, int kind, int index, long value) {
        switch (kind) {
            case 0 -> buffer.put(index, (byte) value);
            case 1 -> buffer.putShort(index, (short) value);
            case 2 -> buffer.putInt(index, (int) value);
            case 3 -> buffer.putLong(index, value);
            case 4 -> value = buffer.get(index);
            case 5 -> value = buffer.getChar(index);
            case 6 -> value = buffer.getInt(index);
            case 7 -> value = buffer.getLong(index);
            default -> {
                byte[] bytes = new byte[(int) (value & 255)];
                buffer.get(index, bytes).put(index + 1, bytes);
                value = Arrays.hashCode(bytes);
            }
        }
        return value;
    }

    public static void main(String[] arguments) throws Exception {
        ByteBuffer model = ByteBuffer.allocate(PAGES * PAGE).order(ByteOrder.LITTLE_ENDIAN);
        Path file = Files.write(Path.of(arguments[0], "mapped"), model.array());
        Random random = new Random(1);
        long hash = 0;
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            ByteBuffer mapped = channel.map(FileChannel.MapMode.READ_WRITE, 0, model.capacity()).order(model.order());
            for (int step = 0; step < 100_000; step++) {
                int index = random.nextInt(1, PAGES) * PAGE + random.nextInt(-80, 16);
                long value = random.nextLong();
                if (step % 100 == 0) {
                    model.putLong(index, value);
                    channel.write(model.slice(index, Long.BYTES), index);
                    continue;
                }
                int kind = random.nextInt(9);
                long result = access(mapped, kind, index, value);
                if (result != access(model, kind, index, value)) throw new AssertionError("step " + step);
                hash = hash * 31 + result;
            }
        }
        System.out.println(hash + " " + model.equals(ByteBuffer.wrap(Files.readAllBytes(file))));
    }
}
