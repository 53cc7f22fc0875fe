public class Locals {
    public static void main(String[] args) {
        boolean z = true;
        byte b = -1;
        char c = 'c';
        short s = -2;
        int i = 3;
        long j = 1L << 40;
        float f = 0.5f;
        double d = -0.25;
        String text = "na\u00efve \ud83c\udf0a";
        collect();
        System.out.println(z + " " + b + " " + c + " " + s + " " + i + " " + j);
        System.out.println(f + " " + d + " " + text);
    }

    static void collect() {
        System.gc(); // collect
    }
}
