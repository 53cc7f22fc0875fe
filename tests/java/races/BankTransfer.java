import java.util.function.BiConsumer;

/** Deadlock: a transfer locks the paying account and then the receiving one, so opposite transfers block each other. */
public class BankTransfer {
    static final class Account {
        final int number;
        int balance = 100;

        Account(int number) {
            this.number = number;
        }
    }

    static void buggyTransfer(Account from, Account to) {
        synchronized (from) {
            synchronized (to) {
                from.balance -= 10;
                to.balance += 10;
            }
        }
    }

    static void fixedTransfer(Account from, Account to) {
        Account lower = from.number < to.number ? from : to;
        Account higher = lower == from ? to : from;
        synchronized (lower) {
            synchronized (higher) {
                from.balance -= 10;
                to.balance += 10;
            }
        }
    }

    public static void main(String[] args) throws InterruptedException {
        boolean fixed = args.length > 0 && args[0].equals("fixed");
        BiConsumer<Account, Account> transfer = fixed ? BankTransfer::fixedTransfer : BankTransfer::buggyTransfer;
        Account current = new Account(1);
        Account savings = new Account(2);
        Thread save = new Thread(() -> transfer.accept(current, savings), "save");
        Thread spend = new Thread(() -> transfer.accept(savings, current), "spend");
        save.start();
        spend.start();
        save.join();
        spend.join();
        if (current.balance != 100 || savings.balance != 100) {
            throw new AssertionError("the balances are " + current.balance + " and " + savings.balance);
        }
    }
}
