import java.io.InputStream;
import java.lang.reflect.Member;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** C uses every function of the JNI table but FatalError, and prints what it sees through say. */
public class Table {
    static class Base {
        boolean z; byte b; char c; short s; int i; long j; float f; double d; Object l;
        static boolean sz; static byte sb; static char sc; static short ss; static int si;
        static long sj; static float sf; static double sd; static Object sl;

        Base() {}

        Base(int i, float f, Object l) {
            this.i = i;
            this.f = f;
            this.l = l;
        }

        boolean callBoolean(boolean v) { return !v; }
        byte callByte(byte v) { return (byte) (v - 1); }
        char callChar(char v) { return (char) (v - 1); }
        short callShort(short v) { return (short) (v - 1); }
        int callInt(int v) { return v - 1; }
        long callLong(long v) { return v - 1; }
        float callFloat(float v) { return v - 1; }
        double callDouble(double v) { return v - 1; }
        Object callObject(Object v) { return "base " + v; }
        void callVoid(int v) { say("base " + v); }

        static boolean staticBoolean(boolean v) { return v; }
        static byte staticByte(byte v) { return (byte) (v / 2); }
        static char staticChar(char v) { return (char) (v / 2); }
        static short staticShort(short v) { return (short) (v / 2); }
        static int staticInt(int v) { return v / 2; }
        static long staticLong(long v) { return v / 2; }
        static float staticFloat(float v) { return v / 2; }
        static double staticDouble(double v) { return v / 2; }
        static Object staticObject(Object v) { return "static " + v; }
        static void staticVoid(int v) { say("static " + v); }

        @Override
        public String toString() {
            return Arrays.asList(z, b, (int) c, s, i, j, f, d, l) + " "
                + Arrays.asList(sz, sb, (int) sc, ss, si, sj, sf, sd, sl);
        }
    }

    static class Derived extends Base {
        @Override boolean callBoolean(boolean v) { return v; }
        @Override byte callByte(byte v) { return (byte) (v + 1); }
        @Override char callChar(char v) { return (char) (v + 1); }
        @Override short callShort(short v) { return (short) (v + 1); }
        @Override int callInt(int v) { return v + 1; }
        @Override long callLong(long v) { return v + 1; }
        @Override float callFloat(float v) { return v + 1; }
        @Override double callDouble(double v) { return v + 1; }
        @Override Object callObject(Object v) { return "derived " + v; }
        @Override void callVoid(int v) { say("derived " + v); }
    }

    static class Defined {}

    public static void main(String[] args) throws Exception {
        System.loadLibrary("table");
        say(echo(true) + " " + echo((byte) -2) + " " + (int) echo('\ufffe') + " " + echo((short) -3));
        say(echo(-4) + " " + echo(-5L << 40) + " " + echo(1.5f) + " " + echo(-2.5) + " " + echo(null));
        say(new Table().relay(true, (byte) -1, '\uffff', (short) -2, 3, 1L << 40, 0.5f, 1.5, "x",
            2.5f, 3.5, 4.5f, 5.5, 6.5f, 7.5, 8.5f, 9.5, -7));
        calls(new Derived());
        fields(new Base());
        arrays();
        strings("a\u0000\u00e9\u20ac\ud83d\ude00");
        references(new Object());
        exceptions();
        try (InputStream file = Table.class.getResourceAsStream("Table$Defined.class")) {
            classes(new ClassLoader(null) {}, file.readAllBytes(), Base.class.getDeclaredField("i"));
        }
        monitors(Table.class);
        ByteBuffer buffer = buffers(ByteBuffer.allocateDirect(3).put(2, (byte) 42));
        say(buffer.capacity() + " " + buffer.get(1));
        register(true);
        say(registered());
        register(false);
        try {
            registered();
        } catch (UnsatisfiedLinkError e) {
            say(e);
        }
    }

    static void say(Object value) {
        String text = Arrays.deepToString(new Object[] {value});
        text.chars().forEach(c -> System.out.print(c > 31 && c < 127 ? "" + (char) c : "<" + c + ">"));
        System.out.println();
    }

    static native boolean echo(boolean v);
    static native byte echo(byte v);
    static native char echo(char v);
    static native short echo(short v);
    static native int echo(int v);
    static native long echo(long v);
    static native float echo(float v);
    static native double echo(double v);
    static native Object echo(Object v);

    /** Has more arguments of each sort than there are registers, and passes them on to list. */
    synchronized native String relay(boolean z, byte b, char c, short s, int i, long j, float f1,
        double d1, Object l, float f2, double d2, float f3, double d3, float f4, double d4, float f5,
        double d5, int last);

    String list(boolean z, byte b, char c, short s, int i, long j, float f1, double d1, Object l,
            float f2, double d2, float f3, double d3, float f4, double d4, float f5, double d5, int last) {
        return Thread.holdsLock(this) + " "
            + Arrays.asList(z, b, c, s, i, j, f1, d1, l, f2, d2, f3, d3, f4, d4, f5, d5, last);
    }

    static native void calls(Derived receiver);
    static native void fields(Base holder);
    static native void arrays();
    static native void strings(String text);
    static native void references(Object object);
    static native void exceptions();
    static native void classes(ClassLoader loader, byte[] file, Member field);
    static native void monitors(Object lock);
    static native ByteBuffer buffers(ByteBuffer direct);
    static native void register(boolean wanted);
    static native int registered();
}
