import java.io.File;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.List;

/** Goes from Java to C to Java, and there into the mishap that its argument names. */
public class Mishaps {
    static native void outer(Object object);
    static native void crash(Object object);
    static native void callNull(Object object);
    static native void abort(Object object);
    static native void giveUp(Object object);
    static native void spoilHeap(Object object);
    static native void overflow(Object object);
    static native void useUpFiles(Object object);
    static native void jump(Object object);
    static native void trample(Object object);
    static native void smash(Object object);
    static native void unlink(Object object);
    static native void keep(Object object);
    static native void useKept(Object object);
    static native void passKept(Object object);
    static native void deleteLocalAsGlobal(Object object);
    static native void useDeleted(Object object);
    static native void ignoreException(Object object);
    static native void callWhileCritical(Object object);
    static native void lendEnv(Object object);
    static native void lendEnvUnattached(Object object);
    static native void lendReference(Object object);
    static native void stall(Object object);
    static native void awaitStall(Object object);

    static String scene;

    public static void main(String[] arguments) {
        System.loadLibrary("mishaps");
        scene = arguments[0];
        outer("text");
        System.out.println("survived");
    }

    static void inner(double unused, Object object) throws Exception {
        keep(object);
        switch (scene) {
            case "crash" -> crash(object);
            case "callNull" -> callNull(object);
            case "abort" -> abort(object);
            case "giveUp" -> giveUp(object);
            case "spoilHeap" -> spoilHeap(object);
            case "overflow" -> overflow(object);
            case "useUpFiles" -> useUpFiles(object);
            case "jump" -> jump(object);
            case "trample" -> trample(object);
            case "smash" -> smash(object);
            case "unlink" -> unlink(object);
            case "useKept" -> useKept(object);
            case "passKept" -> passKept(object);
            case "deleteLocalAsGlobal" -> deleteLocalAsGlobal(object);
            case "useDeleted" -> useDeleted(object);
            case "ignoreException" -> ignoreException(object);
            case "callWhileCritical" -> callWhileCritical(object);
            case "lendEnv" -> lendEnv(object);
            case "lendEnvUnattached" -> lendEnvUnattached(object);
            case "lendReference" -> lendReference(object);
            case "stall" -> collectDuringStall();
            case "recurse" -> new Thread(() -> recurse(499), "diver").start();
            case "truncate" -> touchTruncatedFile();
            default -> throw new IllegalArgumentException(scene);
        }
    }

    static void collectDuringStall() {
        new Thread(() -> stall(new byte[1]), "laggard").start();
        awaitStall(null);
        System.gc();
    }

    static int recurse(int more) {
        return more == 0 ? 0 : 1 + recurse(more - 1);
    }

    static void touchTruncatedFile() throws Exception {
        File path = File.createTempFile("mishaps", null);
        try (RandomAccessFile file = new RandomAccessFile(path, "rw")) {
            path.delete();
            ByteBuffer buffer = file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, 8192);
            file.setLength(0);
            for (Runnable access : List.<Runnable>of(
                    () -> buffer.getInt(0), () -> buffer.putLong(8, 1), () -> buffer.get(new byte[4096]))) {
                try {
                    access.run();
                } catch (InternalError expected) {
                    System.out.println("InternalError");
                }
            }
        }
    }
}
