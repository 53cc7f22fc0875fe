/** Prints the identity hash of a new object. */
public class IdentityHash {
    public static void main(String[] args) {
        System.out.println(new Object().hashCode());
    }
}
