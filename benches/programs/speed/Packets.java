import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Encodes and decodes binary messages, in a heap buffer and in a direct one. */
public class Packets {
    private static final byte[] PAYLOAD = "twenty bytes of data".getBytes();

    static void encode(ByteBuffer out) {
        for (int id = 0; id < 1000; id++) {
            out.putInt(id).putLong(id * 1_000_003L).putDouble(id / 8.0);
            int rest = id * id;
            for (; rest >= 0x80; rest >>>= 7) {
                out.put((byte) (rest | 0x80));
            }
            int length = id % PAYLOAD.length;
            out.put((byte) rest).putShort((short) length).put(PAYLOAD, 0, length);
        }
    }

    static long decode(ByteBuffer in) {
        byte[] payload = new byte[PAYLOAD.length];
        long checksum = 0;
        while (in.hasRemaining()) {
            checksum = checksum * 31 + in.getInt() + in.getLong() + (long) in.getDouble();
            byte part = -1;
            for (int shift = 0; part < 0; shift += 7) {
                part = in.get();
                checksum += (part & 0x7f) << shift;
            }
            int length = in.getShort();
            in.get(payload, 0, length);
            checksum += payload[length / 2];
        }
        return checksum;
    }

    static long roundTrip(ByteBuffer buffer) {
        encode(buffer.clear());
        return decode(buffer.flip());
    }

    public static void main(String[] args) {
        ByteBuffer heap = ByteBuffer.allocate(1 << 16);
        ByteBuffer direct = ByteBuffer.allocateDirect(1 << 16).order(ByteOrder.LITTLE_ENDIAN);
        Harness.run(() -> roundTrip(heap) + roundTrip(direct));
    }
}
