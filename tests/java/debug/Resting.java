import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.util.concurrent.locks.LockSupport;

/** A thread that rests for good, in the way that the argument names. */
public class Resting {
    static Thread rester;

    static synchronized void rest(String way) throws Exception {
        switch (way) {
            case "sleep" -> Thread.sleep(Long.MAX_VALUE);
            case "wait" -> Resting.class.wait();
            case "park" -> LockSupport.park();
            default -> Pipe.open().source().read(ByteBuffer.allocate(1));
        }
    }

    static boolean isResting() {
        StackTraceElement[] frames = rester.getStackTrace();
        return frames.length > 0
                && frames[0].isNativeMethod()
                && frames[0].getMethodName().matches("(sleep|wait|park|read)(Nanos)?0?");
    }

    public static void main(String[] arguments) throws Exception {
        rester = new Thread(() -> {
            try {
                while (true) rest(arguments[0]);
            } catch (Exception e) {
                throw new AssertionError(e);
            }
        });
        rester.start();
        while (!isResting()) Thread.yield();
        System.out.println("resting");
        rester.join();
    }
}
