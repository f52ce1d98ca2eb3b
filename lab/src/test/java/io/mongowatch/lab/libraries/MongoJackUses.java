package io.mongowatch.lab.libraries;

import static io.mongowatch.lab.cluster.Documents.doc;
import static io.mongowatch.lab.libraries.Application.any;
import static io.mongowatch.lab.libraries.Application.text;
import static io.mongowatch.lab.libraries.Library.MONGOJACK;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.ReplaceOptions;
import io.mongowatch.lab.libraries.Use.Fault;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.UuidRepresentation;
import org.bson.types.ObjectId;
import org.mongojack.JacksonMongoCollection;

/** MongoJack, which stores what Jackson makes of an object, so that a value picks its own BSON type. */
final class MongoJackUses {
    static final List<Use> ALL = List.of(
            Use.healthy(MONGOJACK, "parcels", "numbers that are mostly whole", MongoJackUses::wholeNumbers),
            Use.healthy(MONGOJACK, "preferences", "a setting of any type", MongoJackUses::settings),
            Use.misuse(
                    MONGOJACK,
                    "tracking",
                    "a rising shard key",
                    MongoJackUses::risingKey,
                    new Fault("hot_shard", "clicks", Map.of("cause", "monotonic_key"))),
            Use.misuse(
                    MONGOJACK,
                    "billing",
                    "a release stores a number as text",
                    MongoJackUses::changedType,
                    new Fault("schema_drift", "invoices", Map.of("field", "total"))));

    private MongoJackUses() {}

    private static <T> JacksonMongoCollection<T> collection(Application app, String name, Class<T> type) {
        return JacksonMongoCollection.builder().build(app.client, app.name, name, type, UuidRepresentation.STANDARD);
    }

    private static <T> List<T> several(int count, Supplier<T> one) {
        return Stream.generate(one).limit(count).toList();
    }

    record Parcel(@JsonProperty("_id") ObjectId id, Number kilograms) {}

    private static void wholeNumbers(Application app) {
        JacksonMongoCollection<Parcel> parcels = collection(app, "parcels", Parcel.class);
        Supplier<Parcel> parcel =
                () -> new Parcel(new ObjectId(), any(25) == 0 ? (Number) (any(30) + 0.5) : (Number) any(30));
        parcels.insertMany(several(5000, parcel));
        app.every(250, turn -> parcels.insertOne(parcel.get()));
        app.leaves(
                "both types of number",
                () -> Stream.of("int", "double")
                        .allMatch(type -> app.count("parcels", doc("kilograms", doc("$type", type))) > 100));
    }

    record Setting(@JsonProperty("_id") String id, int user, String name, Object value) {}

    private static Setting setting(int number) {
        int user = number / 8;
        Map.Entry<String, Object> choice = switch (number % 8) {
            case 0 -> Map.entry("theme", any(2) == 0 ? "dark" : "light");
            case 1 -> Map.entry("language", any(2) == 0 ? "en" : "de");
            case 2 -> Map.entry("signature", text(40));
            case 3 -> Map.entry("newsletter", any(2) == 0);
            case 4 -> Map.entry("beta", any(2) == 0);
            case 5 -> Map.entry("pageSize", 10 + any(90));
            case 6 -> Map.entry("pinned", List.of(text(8), text(8)));
            default -> Map.entry("quietHours", Map.of("from", 18 + any(6), "to", any(9)));
        };
        return new Setting(user + ":" + choice.getKey(), user, choice.getKey(), choice.getValue());
    }

    private static void settings(Application app) {
        JacksonMongoCollection<Setting> settings = collection(app, "settings", Setting.class);
        settings.insertMany(
                IntStream.range(0, 4000).mapToObj(MongoJackUses::setting).toList());
        app.every(500, turn -> {
            Setting setting = setting(any(4400));
            settings.replaceOne(Filters.eq("_id", setting.id()), setting, new ReplaceOptions().upsert(true));
        });
        app.leaves(
                "values of five types",
                () -> Stream.of("string", "bool", "int", "array", "object")
                        .allMatch(type -> app.count("settings", doc("value", doc("$type", type))) > 100));
    }

    record Click(@JsonProperty("_id") ObjectId id, int user, String path) {}

    private static void risingKey(Application app) {
        JacksonMongoCollection<Click> clicks = collection(app, "clicks", Click.class);
        List<Click> earlier = several(6000, MongoJackUses::click);
        app.shardByRange("clicks", "_id", earlier.get(earlier.size() / 2).id());
        clicks.insertMany(earlier);
        app.every(200, turn -> clicks.insertMany(several(30, MongoJackUses::click)));
    }

    private static Click click() {
        return new Click(new ObjectId(), any(5000), "/products/" + any(900));
    }

    record Invoice(@JsonProperty("_id") ObjectId id, int customer, double total) {}

    record FormattedInvoice(@JsonProperty("_id") ObjectId id, int customer, String total) {}

    private static void changedType(Application app) {
        collection(app, "invoices", Invoice.class)
                .insertMany(several(10_000, () -> new Invoice(new ObjectId(), any(500), any(90_000) / 100.0)));
        JacksonMongoCollection<FormattedInvoice> invoices = collection(app, "invoices", FormattedInvoice.class);
        Supplier<FormattedInvoice> invoice = () -> new FormattedInvoice(new ObjectId(), any(500), any(900) + ".00");
        invoices.insertMany(several(400, invoice));
        app.every(500, turn -> invoices.insertOne(invoice.get()));
    }
}
