package io.mongowatch.lab.advice;

import static io.mongowatch.lab.cluster.Documents.doc;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.bson.Document;

/** Makes documents whose fields differ in how many values they have and how evenly, by a seed. */
final class Shop {
    static final List<String> COARSE = List.of("status", "region", "paid", "channel");
    static final List<String> FINE = List.of("tenant", "customer", "sku", "category", "address.city");
    static final List<String> ORDERED = List.of("price", "created", "score");
    static final List<String> ARRAYS = List.of("tags", "labels");

    private final Random random;
    private final Map<String, Integer> counts = new HashMap<>();

    Shop(Random random) {
        this.random = random;
    }

    /** One of a number of values that is drawn once for each field. */
    private int value(String field, int least, int most, boolean skewed) {
        int count = counts.computeIfAbsent(field, unused -> random.nextInt(least, most));
        return (int) (count * Math.pow(random.nextDouble(), skewed ? 2 : 1));
    }

    Document document(int number) {
        String customer = "Buyer " + value("customer", 2000, 8000, false);
        int tenant = value("tenant", 100, 400, true);
        return doc("_id", number)
                .append("status", "state-" + value("status", 4, 7, true))
                .append("region", tenant % 12)
                .append("paid", random.nextInt(5) > 0)
                .append("channel", value("channel", 3, 9, false))
                .append("tenant", tenant)
                .append("customer", customer)
                .append("sku", "sku-" + value("sku", 500, 3000, true))
                .append("category", value("category", 30, 90, false))
                .append("address", doc("city", "city-" + value("city", 100, 600, true)))
                .append("price", 1000 * random.nextDouble())
                .append("created", 1_700_000_000L + 60L * number)
                .append("score", random.nextInt(100_000))
                .append("tags", several(3, () -> value("tags", 200, 900, true)))
                .append("labels", several(2, () -> value("labels", 50, 200, false)))
                .append(
                        "lines",
                        several(3, () -> doc("item", value("item", 500, 2000, false), "amount", random.nextInt(10))));
    }

    private <T> List<T> several(int most, Supplier<T> element) {
        return Stream.generate(element).limit(1 + random.nextInt(most)).toList();
    }
}
