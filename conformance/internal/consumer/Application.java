import java.io.FileReader;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Queue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/**
 * The application that the command consume stands for. SIGTERM closes it.
 * Arguments: the consumer's settings, the commit policy, the milliseconds that a record takes, a topic,
 * and the partitions to assign. Without partitions it subscribes.
 */
public class Application {
    static volatile boolean closing;
    static KafkaConsumer<byte[], byte[]> consumer;
    static long processing;
    /** One that is no member does not wait for its commits, and sends a failed one again. */
    static boolean retry;

    public static void main(String[] args) throws Exception {
        Properties settings = new Properties();
        settings.load(new FileReader(args[0], StandardCharsets.UTF_8));
        String policy = args[1];
        processing = Long.parseLong(args[2]);
        consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
        List<TopicPartition> assigned = new ArrayList<>();
        for (int i = 4; i < args.length; i++) assigned.add(new TopicPartition(args[3], Integer.parseInt(args[i])));
        if (assigned.isEmpty()) consumer.subscribe(List.of(args[3]), new ConsumerRebalanceListener() {
            public void onPartitionsAssigned(Collection<TopicPartition> partitions) {}

            public void onPartitionsLost(Collection<TopicPartition> partitions) {}

            public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
                if (policy.equals("after") && !closing) commit(List.of());
            }
        });
        else consumer.assign(assigned);

        Thread main = Thread.currentThread();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            closing = true;
            try {
                main.join();
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }));
        ExecutorService worker = Executors.newSingleThreadExecutor();
        System.out.println("application: ready");
        try {
            while (!closing) {
                Queue<ConsumerRecord<byte[], byte[]>> work = poll();
                boolean any = !work.isEmpty();
                for (ConsumerRecord<byte[], byte[]> record : work) say("read", record);
                while (!work.isEmpty() && !closing) {
                    ConsumerRecord<byte[], byte[]> record = work.remove();
                    if (policy.equals("handoff")) worker.execute(() -> process(record));
                    else process(record);
                }
                if (!policy.equals("after")) continue;
                if (closing || any && assigned.isEmpty()) commit(work);
                else if (any || retry) {
                    retry = false;
                    consumer.commitAsync((offsets, e) -> retry |= e instanceof RetriableCommitFailedException);
                }
            }
        } finally {
            worker.shutdownNow();
            consumer.close();
        }
    }

    /** Without auto.offset.reset, a new group starts at the earliest, and one that is out of range goes to the latest. */
    static Queue<ConsumerRecord<byte[], byte[]>> poll() {
        Queue<ConsumerRecord<byte[], byte[]>> work = new ArrayDeque<>();
        try {
            consumer.poll(Duration.ofMillis(200)).forEach(work::add);
        } catch (InvalidOffsetException e) {
            if (!Boolean.getBoolean("application.resets")) throw e;
            if (e instanceof NoOffsetForPartitionException) consumer.seekToBeginning(e.partitions());
            else if (e instanceof LogTruncationException) ((LogTruncationException) e).divergentOffsets().forEach(consumer::seek);
            else consumer.seekToEnd(e.partitions());
        }
        return work;
    }

    static void process(ConsumerRecord<byte[], byte[]> record) {
        try {
            Thread.sleep(processing);
            say("processed", record);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Commits all that polls have returned, but for what is left undone. */
    static void commit(Collection<ConsumerRecord<byte[], byte[]>> undone) {
        Map<TopicPartition, Long> first = new HashMap<>();
        for (ConsumerRecord<byte[], byte[]> r : undone) first.putIfAbsent(new TopicPartition(r.topic(), r.partition()), r.offset());
        first.forEach(consumer::seek);
        try {
            consumer.commitSync();
        } catch (CommitFailedException | RebalanceInProgressException | TimeoutException e) {
            System.out.println("the commit failed: " + e);
        }
    }

    /** The hash tells apart two records that have had the same offset. */
    static void say(String what, ConsumerRecord<byte[], byte[]> r) {
        System.out.println("application: " + what + " " + r.topic() + "-" + r.partition() + " " + r.offset() + " " + Arrays.hashCode(r.value()));
    }
}
