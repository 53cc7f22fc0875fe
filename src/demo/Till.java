/** Two cashiers pay into one till, with no lock. Nearly every run is right. */
public class Till {
    private int total;

    void pay(int amount) {
        total += amount;
    }

    public static void main(String[] args) throws InterruptedException {
        Till till = new Till();
        Thread first = new Thread(() -> till.pay(30), "cashier-1");
        Thread second = new Thread(() -> till.pay(12), "cashier-2");
        first.start();
        second.start();
        first.join();
        second.join();
        if (till.total != 42) {
            throw new IllegalStateException("the till holds " + till.total + ", not 42");
        }
    }
}
