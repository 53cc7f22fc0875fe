import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Consumer;

/**
 * Race in a collection: a pool locks its ArrayDeque everywhere but on the closing path, where a buffer can be lost.
 * Each worker first makes 4,000 correctly locked calls.
 */
public class BufferPool {
    private final Deque<byte[]> free = new ArrayDeque<>();

    synchronized byte[] borrow() {
        return free.removeFirst();
    }

    synchronized void giveBack(byte[] buffer) {
        free.addLast(buffer);
    }

    void buggyClose(byte[] header) {
        free.addLast(header);
    }

    void fixedClose(byte[] header) {
        giveBack(header);
    }

    void serve(Consumer<byte[]> close) {
        byte[] header = borrow();
        for (int request = 0; request < 2_000; request++) {
            byte[] body = borrow();
            body[0] = (byte) request;
            giveBack(body);
        }
        close.accept(header);
    }

    public static void main(String[] args) throws InterruptedException {
        BufferPool pool = new BufferPool();
        Consumer<byte[]> close = args.length > 0 && args[0].equals("fixed") ? pool::fixedClose : pool::buggyClose;
        for (int i = 0; i < 6; i++) {
            pool.giveBack(new byte[64]);
        }
        Thread first = new Thread(() -> pool.serve(close), "worker-1");
        Thread second = new Thread(() -> pool.serve(close), "worker-2");
        first.start();
        second.start();
        first.join();
        second.join();
        if (pool.free.size() != 6) {
            throw new AssertionError("the pool holds " + pool.free.size() + " of its 6 buffers");
        }
    }
}
