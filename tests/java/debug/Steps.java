import java.util.List;

public class Steps {
    public static void main(String[] args) {
        int a = 1; // start
        int b = square(a + 2); // call
        int c = factorial(3); // recurse
        List<String> names = List.of("x");
        Visitor visitor = new Visitor();
        names.forEach(visitor); // library
        System.out.println(a + b + c); // end
    }

    static int square(int n) {
        return n * n; // square
    }

    static int factorial(int n) {
        int rest = n == 1 ? 1 : factorial(n - 1); // factorial
        return n * rest; // product
    }

    static class Visitor implements java.util.function.Consumer<Object> {
        @Override
        public void accept(Object name) {
            System.out.println(name); // visit
        }
    }
}
