import java.lang.reflect.Method;

/** Goes from Java through C and reflection back to Java. */
public class Demo {
    private int soundings;

    public static void main(String[] args) {
        System.loadLibrary("demo");
        Demo demo = new Demo();
        int fathoms = demo.inC(55);
        System.out.println("55 metres is " + fathoms + " fathoms");
    }

    /** Calls {@link #calledFromC}. */
    native int inC(int metres);

    int calledFromC(int metres) throws ReflectiveOperationException {
        Method bottom = Demo.class.getDeclaredMethod("bottom", int.class);
        return (Integer) bottom.invoke(this, metres);
    }

    int bottom(int metres) {
        soundings++;
        int centimetres = metres * 100;
        return centimetres / 183;
    }

    int soundings() {
        return soundings;
    }

    @Override
    public String toString() {
        return "Demo[soundings=" + soundings() + "]";
    }
}
