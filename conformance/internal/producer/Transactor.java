import java.io.BufferedReader;
import java.io.FileReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * Runs producers, with transactions or without. Each line of its input is a call: its number, an instance, a verb and arguments, between tabs.
 * Each call is answered with its number, an error code and an offset. An instance makes one call at a time.
 */
public class Transactor {
    final ExecutorService thread = Executors.newSingleThreadExecutor();
    volatile KafkaProducer<byte[], byte[]> producer;
    boolean initialized;
    boolean begun;

    public static void main(String[] args) throws Exception {
        Map<String, Transactor> instances = new HashMap<>();
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line = input.readLine(); line != null; line = input.readLine()) {
            String[] words = line.split("\t", -1);
            Transactor instance = instances.computeIfAbsent(words[1], name -> new Transactor());
            if (words[2].equals("crash")) instance.answer(words);
            else instance.thread.execute(() -> instance.answer(words));
        }
        System.exit(0);
    }

    void answer(String[] words) {
        try {
            if (words[2].equals("offer")) {
                producer.send(new ProducerRecord<>(words[3], Integer.valueOf(words[4]), bytes(words[5]), bytes(words[6])),
                    (written, e) -> say(words[0], e == null ? written.offset() : -1, e));
            } else {
                say(words[0], call(words[2], List.of(words).subList(3, words.length)), null);
            }
        } catch (Exception e) {
            say(words[0], -1, e);
        }
    }

    static void say(String call, long offset, Exception e) {
        Errors error = Errors.NONE;
        if (e != null) {
            e.printStackTrace();
            error = Errors.UNKNOWN_SERVER_ERROR;
        }
        // The client wraps an error that it met earlier, and the innermost is what a broker said.
        for (Throwable cause = e; cause != null; cause = cause.getCause()) {
            if (errorOf(cause) != Errors.UNKNOWN_SERVER_ERROR) error = errorOf(cause);
        }
        System.out.println("transactor: " + call + " " + error.code() + " " + offset);
    }

    /** An error that the client does not expect is known only by its words. */
    static Errors errorOf(Throwable thrown) {
        for (Errors error : Errors.values()) {
            if (error != Errors.NONE && String.valueOf(thrown.getMessage()).endsWith(error.message())) return error;
        }
        return Errors.forException(thrown);
    }

    long call(String verb, List<String> args) throws Exception {
        switch (verb) {
            case "open" -> {
                Properties settings = new Properties();
                settings.load(new FileReader(args.get(0), StandardCharsets.UTF_8));
                producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
            }
            // With no time to close, the client drops its connections and aborts nothing.
            case "crash" -> producer.close(Duration.ZERO);
            case "meet" -> producer.partitionsFor(args.get(0));
            case "init" -> init();
            case "begin" -> begin();
            case "send" -> {
                return send(args.get(0), Integer.parseInt(args.get(1)), Long.parseLong(args.get(2)), args.subList(3, args.size()));
            }
            case "offset" -> {
                begin();
                TopicPartition partition = new TopicPartition(args.get(1), Integer.parseInt(args.get(2)));
                producer.sendOffsetsToTransaction(
                    Map.of(partition, new OffsetAndMetadata(Long.parseLong(args.get(3)))), new ConsumerGroupMetadata(args.get(0)));
            }
            case "commit", "abort" -> {
                begin();
                if (verb.equals("commit")) producer.commitTransaction();
                else producer.abortTransaction();
                begun = false;
            }
            default -> throw new IllegalArgumentException(verb);
        }
        return -1;
    }

    void init() {
        if (!initialized) producer.initTransactions();
        initialized = true;
    }

    void begin() {
        init();
        if (!begun) producer.beginTransaction();
        begun = true;
    }

    /** Sends records, each a key and a value, and returns the offset of the first once all are acknowledged. */
    long send(String topic, int partition, long timestamp, List<String> fields) throws Exception {
        begin();
        List<Future<RecordMetadata>> answers = new ArrayList<>();
        for (int i = 0; i < fields.size(); i += 2) {
            answers.add(producer.send(new ProducerRecord<>(topic, partition, timestamp, bytes(fields.get(i)), bytes(fields.get(i + 1)))));
        }
        producer.flush();
        for (Future<RecordMetadata> answer : answers) answer.get();
        return answers.get(0).get().offset();
    }

    static byte[] bytes(String field) {
        return field.equals("null") ? null : HexFormat.of().parseHex(field);
    }
}
