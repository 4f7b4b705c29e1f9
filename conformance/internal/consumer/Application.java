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
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * The application that the command consume stands for. SIGTERM closes it.
 * Arguments: the consumer's settings, the commit policy, the milliseconds that a record takes, a topic,
 * and the partitions to assign. Without partitions it subscribes. The property application.output makes it a job.
 */
public class Application {
    static volatile boolean closing;
    static KafkaConsumer<byte[], byte[]> consumer;
    static long processing;
    /** One that is no member does not wait for its commits, and sends a failed one again. */
    static boolean retry;
    static Job job;

    public static void main(String[] args) throws Exception {
        Properties settings = new Properties();
        settings.load(new FileReader(args[0], StandardCharsets.UTF_8));
        String policy = args[1];
        processing = Long.parseLong(args[2]);
        consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
        if (System.getProperty("application.output") != null) job = new Job(System.getProperty("application.output"), settings);
        List<TopicPartition> assigned = new ArrayList<>();
        for (int i = 4; i < args.length; i++) assigned.add(new TopicPartition(args[3], Integer.parseInt(args[i])));
        if (assigned.isEmpty()) consumer.subscribe(List.of(args[3]), new ConsumerRebalanceListener() {
            public void onPartitionsAssigned(Collection<TopicPartition> partitions) {}

            public void onPartitionsLost(Collection<TopicPartition> partitions) {}

            public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
                if (policy.equals("after") && !closing && (job == null || !job.transactional)) commit(List.of());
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
                if (job != null && job.finish() || !policy.equals("after")) continue;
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
            ConsumerRecords<byte[], byte[]> records = consumer.poll(Duration.ofMillis(200));
            records.forEach(work::add);
            for (TopicPartition partition : records.partitions()) saySource(partition);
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
            if (job != null) job.write(record);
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

    /** The client's metrics name the replica that it was sent to. Without one it reads from the leader. */
    static void saySource(TopicPartition partition) {
        int[] source = {-1};
        consumer.metrics().forEach((name, metric) -> {
            if (name.name().equals("preferred-read-replica") && String.valueOf(partition.partition()).equals(name.tags().get("partition"))) {
                source[0] = ((Number) metric.metricValue()).intValue();
            }
        });
        consumer.partitionsFor(partition.topic()).forEach(known -> {
            if (source[0] < 0 && known.partition() == partition.partition() && known.leader() != null) source[0] = known.leader().id();
        });
        System.out.println("application: source " + partition + " " + source[0]);
    }

    /** The hash tells apart two records that have had the same offset. */
    static void say(String what, ConsumerRecord<byte[], byte[]> r) {
        System.out.println("application: " + what + " " + r.topic() + "-" + r.partition() + " " + r.offset() + " " + Arrays.hashCode(r.value()));
    }

    /** Copies each record to another topic. With a transactional id, the output and the offsets of each poll are one transaction. */
    static class Job {
        final KafkaProducer<byte[], byte[]> producer;
        final String topic;
        final int partitions;
        final boolean transactional;
        final Map<TopicPartition, OffsetAndMetadata> done = new HashMap<>();
        final Map<TopicPartition, Long> began = new HashMap<>();

        Job(String topic, Properties settings) {
            this.topic = topic;
            producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
            partitions = producer.partitionsFor(topic).size();
            transactional = settings.containsKey("transactional.id");
            if (transactional) producer.initTransactions();
        }

        void write(ConsumerRecord<byte[], byte[]> r) {
            if (transactional && done.isEmpty()) producer.beginTransaction();
            TopicPartition input = new TopicPartition(r.topic(), r.partition());
            began.putIfAbsent(input, r.offset());
            done.put(input, new OffsetAndMetadata(r.offset() + 1));
            try {
                producer.send(new ProducerRecord<>(topic, r.partition() % partitions, r.key(), r.value()));
            } catch (KafkaException e) {
                if (!transactional) throw e; // otherwise the commit fails
            }
        }

        /** Ends the work of a poll, and returns whether there is nothing left to commit. An error that allows no abort ends the process. */
        boolean finish() {
            if (!transactional) {
                producer.flush();
            } else if (!done.isEmpty() && (closing || !commit())) {
                producer.abortTransaction();
                began.forEach(consumer::seek);
            }
            done.clear();
            began.clear();
            return transactional || closing;
        }

        boolean commit() {
            try {
                producer.sendOffsetsToTransaction(done, consumer.groupMetadata());
                producer.commitTransaction();
                return true;
            } catch (KafkaException e) {
                System.out.println("the transaction failed: " + e);
                return false;
            }
        }
    }
}
