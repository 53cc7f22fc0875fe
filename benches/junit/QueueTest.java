import static org.junit.Assert.assertEquals;

import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import org.junit.Test;

/** A small, correct JUnit 4 test with two threads. */
public class QueueTest {
    @Test
    public void itemsArriveInOrder() throws InterruptedException {
        BlockingQueue<Integer> queue = new ArrayBlockingQueue<>(8);
        Thread producer = new Thread(() -> {
            for (int item = 0; item < 8; item++) {
                queue.add(item);
            }
        });
        producer.start();
        for (int item = 0; item < 8; item++) {
            assertEquals(item, (int) queue.take());
        }
        producer.join();
    }
}
