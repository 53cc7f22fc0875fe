public class Calls {
    static int twice(int value) {
        return Math.multiplyExact(value, 2);
    }

    static int overflow() {
        return twice(Integer.MAX_VALUE);
    }

    public static void main(String[] arguments) {
        twice(21);
        try {
            overflow();
        } catch (ArithmeticException expected) {
            System.out.println("caught");
        }
    }
}
