package io.mongowatch.lab.libraries;

import static io.mongowatch.lab.cluster.Documents.doc;
import static io.mongowatch.lab.libraries.Application.any;
import static io.mongowatch.lab.libraries.Application.paced;
import static io.mongowatch.lab.libraries.Application.text;
import static io.mongowatch.lab.libraries.Library.SPRING_DATA;
import static org.springframework.data.mongodb.core.query.Criteria.where;
import static org.springframework.data.mongodb.core.query.Query.query;

import io.mongowatch.lab.libraries.Use.Fault;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.function.IntConsumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.data.annotation.Id;
import org.springframework.data.annotation.Version;
import org.springframework.data.domain.Sort;
import org.springframework.data.mongodb.core.BulkOperations.BulkMode;
import org.springframework.data.mongodb.core.MongoTemplate;
import org.springframework.data.mongodb.core.aggregation.Aggregation;
import org.springframework.data.mongodb.core.index.Index;
import org.springframework.data.mongodb.core.index.Indexed;
import org.springframework.data.mongodb.core.mapping.Document;
import org.springframework.data.mongodb.core.mapping.Sharded;
import org.springframework.data.mongodb.core.query.Update;
import org.springframework.data.mongodb.repository.MongoRepository;
import org.springframework.data.mongodb.repository.support.MongoRepositoryFactory;

/** Spring Data MongoDB, through repositories and {@code MongoTemplate}. */
final class SpringDataUses {
    static final List<Use> ALL = List.of(
            Use.healthy(SPRING_DATA, "shop", "orders on a hashed key", SpringDataUses::shop),
            Use.healthy(SPRING_DATA, "catalog", "one-minute import on a range key", SpringDataUses::rangeImport),
            Use.healthy(SPRING_DATA, "logins", "mass deleteMany", SpringDataUses::purge),
            Use.misuse(
                    SPRING_DATA,
                    "forum",
                    "growing list, saved whole",
                    SpringDataUses::growingList,
                    new Fault("document_growth", "topics", Map.of("field", "comments")),
                    new Fault("array_rewrite", "topics", Map.of("field", "comments"))),
            Use.misuse(
                    SPRING_DATA,
                    "loyalty",
                    "@Indexed that was never built",
                    SpringDataUses::missingIndex,
                    new Fault("write_scan", "members", Map.of())));

    private SpringDataUses() {}

    record Line(String sku, int quantity, long cents) {}

    @Document("orders")
    @Sharded(shardKey = "customer", immutableKey = true)
    record Order(@Id String id, @Version Long version, int customer, String status, List<Line> lines, Instant placed) {
        Order paid() {
            return new Order(id, version, customer, "paid", lines, placed);
        }
    }

    interface Orders extends MongoRepository<Order, String> {
        List<Order> findTop10ByCustomerOrderByPlacedDesc(int customer);
    }

    private static void shop(Application app) {
        MongoTemplate template = new MongoTemplate(app.client, app.name);
        app.shardByHash("orders", "customer");
        template.indexOps(Order.class)
                .createIndex(new Index().on("customer", Sort.Direction.ASC).on("placed", Sort.Direction.DESC));
        Orders orders = new MongoRepositoryFactory(template).getRepository(Orders.class);
        app.every(250, turn -> {
            int customer = any(500);
            List<Line> lines = Stream.generate(() -> new Line("sku-" + any(900), 1 + any(3), 99L + any(9000)))
                    .limit(1 + any(5))
                    .toList();
            orders.save(orders.save(new Order(null, null, customer, "new", lines, Instant.now()))
                    .paid());
            orders.findTop10ByCustomerOrderByPlacedDesc(customer);
        });
        Aggregation byStatus =
                Aggregation.newAggregation(Aggregation.group("status").count().as("orders"));
        app.every(30_000, turn -> template.aggregate(byStatus, Order.class, Map.class));
        app.leaves("paid orders", () -> app.count("orders", doc("status", "paid")) > 100);
    }

    @Document("products")
    record Product(@Id long id, String name, long cents) {}

    private static void rangeImport(Application app) {
        MongoTemplate template = new MongoTemplate(app.client, app.name);
        int before = 10_000;
        int batch = 500;
        app.shardByRange("products", "_id", before / 2L);
        app.preload("products", before, i -> doc("_id", (long) i, "name", text(40), "cents", 99L + any(9000)));
        app.every(500, turn -> template.findById((long) any(before), Product.class));
        IntConsumer importBatch = turn -> template.bulkOps(BulkMode.UNORDERED, Product.class)
                .insert(IntStream.range(0, batch)
                        .mapToObj(i -> new Product(before + (long) turn * batch + i, text(40), 99L + any(9000)))
                        .toList())
                .execute();
        app.after(15, () -> paced(60, 1000, importBatch));
        app.leaves("the whole import", () -> app.count("products", doc()) == before + 60L * batch);
    }

    @Document("attempts")
    record Attempt(@Id String id, int user, Instant at) {}

    private static void purge(Application app) {
        MongoTemplate template = new MongoTemplate(app.client, app.name);
        Instant now = Instant.now();
        Instant cutoff = now.minus(Duration.ofDays(7));
        template.indexOps(Attempt.class).createIndex(new Index().on("at", Sort.Direction.ASC));
        app.preload("attempts", 90_000, i -> doc("user", any(5000), "at", Date.from(now.minusSeconds(20L * i))));
        app.every(500, turn -> template.insert(new Attempt(null, any(5000), Instant.now())));
        app.after(80, () -> template.remove(query(where("at").lt(cutoff)), Attempt.class));
        app.leaves("no old attempts", () -> app.count("attempts", doc("at", doc("$lt", cutoff))) == 0);
    }

    record Comment(String author, String body, Instant at) {}

    @Document("topics")
    record Topic(@Id String id, String title, List<Comment> comments) {}

    interface Topics extends MongoRepository<Topic, String> {}

    private static void growingList(Application app) {
        Topics topics = new MongoRepositoryFactory(new MongoTemplate(app.client, app.name)).getRepository(Topics.class);
        Supplier<Comment> comment = () -> new Comment("user" + any(5000), text(1000), Instant.now());
        for (int i = 0; i < 50; i++) {
            int comments = i == 0 ? 1500 : 1 + any(10);
            topics.save(new Topic(
                    "topic-" + i,
                    text(30),
                    Stream.generate(comment).limit(comments).toList()));
        }
        app.every(2000, turn -> {
            Topic topic = topics.findById("topic-0").orElseThrow();
            topic.comments().add(comment.get());
            topics.save(topic);
        });
    }

    /** Spring Data builds no index from an annotation unless it is told to. */
    @Document("members")
    record Member(@Id String id, @Indexed String email, int points) {}

    private static void missingIndex(Application app) {
        MongoTemplate template = new MongoTemplate(app.client, app.name);
        int members = 8000;
        app.preload("members", members, i -> doc("email", "member" + i + "@example.com", "points", 0));
        app.every(
                200,
                turn -> template.updateFirst(
                        query(where("email").is("member" + any(members) + "@example.com")),
                        new Update().inc("points", 10),
                        Member.class));
    }
}
