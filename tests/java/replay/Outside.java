import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.security.SecureRandom;
import java.time.Instant;
import java.util.Arrays;
import java.util.Set;
import java.util.zip.CRC32;
import java.util.zip.Deflater;

/** Prints what it takes from clocks, files, mappings, sockets and a child, and leaves a file in its folder. */
public class Outside {
    public static void main(String[] arguments) throws Exception {
        Path folder = Path.of(arguments[0]);
        System.out.println(System.nanoTime() + " " + Instant.now() + " " + ProcessHandle.current().pid());
        System.out.println(Set.of(1, 2, 3, 4, 5) + " " + new Object());
        byte[] noise = new byte[100_000];
        new SecureRandom().nextBytes(noise);

        Path file = Files.write(folder.resolve("noise"), noise);
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            MappedByteBuffer mapped = channel.map(FileChannel.MapMode.READ_WRITE, 0, noise.length);
            long before = mapped.getLong(4093);
            channel.write(ByteBuffer.wrap(noise, 50, 20), 4090);
            mapped.putInt(7, 7);
            int[] swapped = new int[5000];
            mapped.order(ByteOrder.BIG_ENDIAN).asIntBuffer().get(swapped);
            System.out.println(before + " " + mapped.getLong(4093) + " " + Arrays.hashCode(swapped));
        }

        Deflater deflater = new Deflater();
        deflater.setInput(noise);
        deflater.finish();
        byte[] packed = new byte[200_000];
        CRC32 checksum = new CRC32();
        checksum.update(packed, 0, deflater.deflate(packed));
        System.out.println(checksum.getValue());

        var loopback = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
        try (ServerSocketChannel server = ServerSocketChannel.open().bind(loopback);
                SocketChannel client = SocketChannel.open(server.getLocalAddress());
                SocketChannel peer = server.accept()) {
            client.write(ByteBuffer.wrap(noise, 0, 500));
            ByteBuffer received = ByteBuffer.allocateDirect(500);
            System.out.println(server.getLocalAddress() + " " + peer.read(received) + " " + received.flip().hashCode());
        }

        Process child = new ProcessBuilder("sh", "-c", "echo $$; exit 4").start();
        System.err.println(new String(child.getInputStream().readAllBytes()).trim() + " " + child.waitFor());

        FileChannel out = new FileOutputStream(FileDescriptor.out).getChannel();
        out.write(ByteBuffer.wrap("through a channel\n".getBytes()));
        out.write(new ByteBuffer[] {ByteBuffer.wrap("in two ".getBytes()), ByteBuffer.wrap("parts\n".getBytes())});
        System.exit(9);
    }
}
