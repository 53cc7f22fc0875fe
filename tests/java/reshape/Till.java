import java.util.concurrent.TimeUnit;

/** What a debugger redefines from source. Its two versions are marked as in Shapes.java. */
public class Till {
    int total = 5;
    //2 long peak;
    //2 static final String UNIT = new String("kr");

    void unused() {} // 1

    String describe(TimeUnit unit) {
        //2 Object fresh = new Fresh();
        switch (unit) {
            //2 case HOURS: return total + " " + UNIT + " " + peak + fresh; // changed
            case DAYS: return "days";
            default: return "other";
        }
    }

    //2 class Fresh { public String toString() { return " fresh" + total; } }

    public static void main(String[] arguments) {
        Till till = new Till();
        System.out.println(till.describe(TimeUnit.HOURS));
        System.out.println(till.describe(TimeUnit.HOURS)); // pause
        System.out.println(till.describe(TimeUnit.DAYS));
    }
}
