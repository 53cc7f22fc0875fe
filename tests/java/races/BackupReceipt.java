import java.util.concurrent.CountDownLatch;

/**
 * Order violation: a backup opens its latch before it stores its receipt, so the waiter can find none. The program
 * first computes a checksum in 40 million steps.
 */
public class BackupReceipt {
    private final CountDownLatch finished = new CountDownLatch(1);
    private volatile Long receipt;

    void buggyFinish(Long checksum) {
        finished.countDown();
        receipt = checksum;
    }

    void fixedFinish(Long checksum) {
        receipt = checksum;
        finished.countDown();
    }

    static long checksum(int blocks) {
        long sum = 0;
        for (int block = 0; block < blocks; block++) {
            sum = Long.rotateLeft(sum, 7) * 31 + block;
        }
        return sum;
    }

    public static void main(String[] args) throws InterruptedException {
        Long checksum = checksum(40_000_000);
        BackupReceipt backup = new BackupReceipt();
        boolean fixed = args.length > 0 && args[0].equals("fixed");
        Runnable finish = fixed ? () -> backup.fixedFinish(checksum) : () -> backup.buggyFinish(checksum);
        new Thread(finish, "backup").start();
        backup.finished.await();
        if (!checksum.equals(backup.receipt)) {
            throw new AssertionError("the backup finished without a receipt");
        }
    }
}
