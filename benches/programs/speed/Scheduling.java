import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.TreeMap;

/** Books rooms for meetings, with a sort, a priority queue and a sorted map. */
public class Scheduling {
    record Meeting(String owner, int start, int end) {}

    static long book(List<Meeting> requests) {
        List<Meeting> meetings = new ArrayList<>(requests);
        meetings.sort(Comparator.comparingInt(Meeting::start).thenComparing(Meeting::owner));
        PriorityQueue<Meeting> running = new PriorityQueue<>(Comparator.comparingInt(Meeting::end));
        TreeMap<Integer, Integer> roomsInUse = new TreeMap<>();
        for (Meeting meeting : meetings) {
            while (!running.isEmpty() && running.peek().end() <= meeting.start()) {
                running.poll();
            }
            running.add(meeting);
            roomsInUse.merge(meeting.start(), running.size(), Math::max);
        }
        long checksum = 0;
        for (Meeting request : requests) {
            checksum = checksum * 31 + roomsInUse.floorEntry(request.end()).getValue();
        }
        return checksum;
    }

    public static void main(String[] args) {
        Random random = new Random(2);
        List<Meeting> requests = new ArrayList<>();
        for (int i = 0; i < 2000; i++) {
            int start = random.nextInt(3000);
            requests.add(new Meeting("team" + i % 37, start, start + 15 + random.nextInt(120)));
        }
        Harness.run(() -> book(requests));
    }
}
