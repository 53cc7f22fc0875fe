import java.lang.reflect.Method;

/** Calls each method reflectively so often that JDK 17 generates an accessor class for it. */
public class Accessors {
    public static void main(String[] args) throws ReflectiveOperationException {
        int sum = 0; // start
        for (String name : new String[] {"abs", "negateExact", "incrementExact"}) {
            Method method = Math.class.getMethod(name, int.class);
            for (int i = 0; i < 200; i++) {
                sum += (Integer) method.invoke(null, i); // reflect
            }
        }
        System.out.println(sum);
    }
}
