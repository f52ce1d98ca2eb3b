package io.mongowatch.lab.cluster;

import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static java.util.Objects.requireNonNull;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.Document;

/** A running cluster. Its balancer starts off, so that data stays where a scenario puts it. */
public final class Cluster implements AutoCloseable {
    static final String PASSWORD = "labonlysecret";

    private final Layout layout;
    private final List<String> common;
    private final Map<String, List<Node>> sets = new LinkedHashMap<>();
    private final List<Node> routers = new ArrayList<>();
    private final MongoClient client;

    Cluster(Layout layout) {
        this.layout = layout;
        common = new ArrayList<>(layout.allArguments);
        common.addAll(List.of("--setParameter", "diagnosticDataCollectionEnabled=" + layout.diagnosticData));
        if (layout.auth) {
            Path key = Scratch.file("key", PASSWORD);
            Await.io(() -> Files.setPosixFilePermissions(key, PosixFilePermissions.fromString("rw-------")));
            common.addAll(List.of("--keyFile", key.toString()));
        }
        if (layout.shards > 0) {
            launch("config", 1);
            IntStream.range(0, layout.routers)
                    .forEach(i -> routers.add(node(
                            "mongos",
                            List.of(
                                    "--configdb",
                                    connection("config"),
                                    "--setParameter",
                                    "mongosShutdownTimeoutMillisForSignaledShutdown=0"))));
        }
        IntStream.rangeClosed(1, Math.max(1, layout.shards))
                .forEach(i -> launch("shard" + i, i == 1 ? 1 + layout.extraMembers.size() : 1));
        sets.keySet().stream()
                .map(name -> CompletableFuture.runAsync(() -> initiate(name), task -> new Thread(task).start()))
                .toList()
                .forEach(CompletableFuture::join);
        routers.forEach(Node::awaitAnswer);
        if (layout.auth) {
            entry().admin(doc("createUser", "root", "pwd", PASSWORD, "roles", List.of("root")));
        }
        client = MongoClients.create(rootUri());
        if (!layout.extraMembers.isEmpty()) {
            // With an arbiter a shard cannot be added until the default is stated.
            admin(doc("setDefaultRWConcern", 1, "defaultWriteConcern", doc("w", "majority")));
        }
        IntStream.rangeClosed(1, layout.shards)
                .forEach(i -> admin(doc("addShard", connection("shard" + i), "name", "shard" + i)));
        if (layout.shards > 0) {
            admin(doc("balancerStop", 1));
        }
    }

    private Node node(String program, List<String> arguments) {
        return new Node(
                Programs.mongodb(layout.version).resolve(program),
                Stream.concat(arguments.stream(), common.stream()).toList(),
                layout.auth,
                layout.environment);
    }

    private void launch(String name, int members) {
        sets.put(name, Stream.generate(() -> mongod(name)).limit(members).toList());
    }

    private Node mongod(String name) {
        List<String> arguments = new ArrayList<>(layout.mongodArguments);
        arguments.addAll(List.of("--wiredTigerCacheSizeGB", String.valueOf(layout.cacheGigabytes)));
        if (layout.shards >= 0) {
            arguments.addAll(List.of(
                    "--replSet",
                    name,
                    "--oplogSize",
                    "" + layout.oplogMegabytes,
                    "--setParameter",
                    "shutdownTimeoutMillisForSignaledShutdown=0"));
        }
        if (layout.shards > 0) {
            arguments.add(name.equals("config") ? "--configsvr" : "--shardsvr");
        }
        return node("mongod", arguments);
    }

    private void initiate(String name) {
        List<Node> nodes = members(name);
        nodes.forEach(Node::awaitAnswer);
        if (layout.shards < 0) {
            return;
        }
        List<Document> members = IntStream.range(0, nodes.size())
                .mapToObj(i -> new Document(i == 0 ? doc() : layout.extraMembers.get(i - 1))
                        .append("_id", i)
                        .append("host", nodes.get(i).address()))
                .toList();
        nodes.get(0)
                .admin(doc(
                        "replSetInitiate",
                        doc(
                                "_id",
                                name,
                                "members",
                                members,
                                "settings",
                                doc("electionTimeoutMillis", 4000, "heartbeatIntervalMillis", 500))));
        until(name + " to elect a primary", 90, () -> nodes.stream().anyMatch(Node::isPrimary));
    }

    private String connection(String name) {
        return name + "/" + members(name).get(0).address();
    }

    private Node entry() {
        return routers.isEmpty() ? primary("shard1") : routers.get(0);
    }

    public void addShard(String name) {
        launch(name, 1);
        initiate(name);
        admin(doc("addShard", connection(name), "name", name));
    }

    /** Lets a reshard commit as soon as it has copied the data, without its five-minute wait. */
    public void hurryReshards() {
        Node config = primary("config");
        config.admin(doc("setParameter", 1, "reshardingMinimumOperationDurationMillis", 0));
        if (!version().startsWith("6.")) {
            config.admin(doc("setParameter", 1, "reshardingDelayBeforeRemainingOperationTimeQueryMillis", 0));
        }
    }

    /** Starts an empty member, which begins its initial sync. */
    public Node addMember(String set) {
        Node added = mongod(set);
        added.awaitAnswer();
        int id = members(set).size();
        reconfigure(set, members -> members.add(doc("_id", id, "host", added.address())));
        sets.put(set, Stream.concat(members(set).stream(), Stream.of(added)).toList());
        return added;
    }

    /** It must not be the primary. */
    public void removeMember(String set, Node removed) {
        reconfigure(set, members -> members.removeIf(member -> removed.address().equals(member.get("host"))));
        sets.put(set, members(set).stream().filter(node -> node != removed).toList());
        removed.close();
    }

    private void reconfigure(String set, Consumer<List<Document>> change) {
        Node primary = primary(set);
        Document config = primary.admin(doc("replSetGetConfig", 1)).get("config", Document.class);
        change.accept(config.getList("members", Document.class));
        primary.admin(doc("replSetReconfig", config.append("version", config.getInteger("version") + 1)));
    }

    /** The first router, or the first member of a replica set, with no login. */
    public String uri() {
        return "mongodb://"
                + (routers.isEmpty() ? members("shard1") : routers).get(0).address();
    }

    public String rootUri() {
        return rootUri(layout.application);
    }

    /** For a client that the servers know by this name. */
    public String rootUri(String application) {
        return uri().replace("//", layout.auth ? "//root:" + PASSWORD + "@" : "//") + "/?appName=" + application
                + (layout.shards == 0 ? "&replicaSet=shard1" : "");
    }

    /** The primary of each shard; none for a lone replica set. */
    List<Node> shards() {
        return IntStream.rangeClosed(1, layout.shards)
                .mapToObj(i -> primary("shard" + i))
                .toList();
    }

    public MongoClient client() {
        return client;
    }

    public Document admin(Document command) {
        return client.getDatabase("admin").runCommand(command);
    }

    public List<Node> routers() {
        return routers;
    }

    /** The sets are {@code config}, {@code shard1}, {@code shard2} and so on. A lone replica set is {@code shard1}. */
    public List<Node> members(String set) {
        return requireNonNull(sets.get(set));
    }

    public Node primary(String set) {
        return members(set).stream()
                .filter(node -> node.process().isAlive() && node.isPrimary())
                .findFirst()
                .orElseThrow();
    }

    public List<Node> nodes() {
        return Stream.concat(routers.stream(), sets.values().stream().flatMap(List::stream))
                .toList();
    }

    public String version() {
        return admin(doc("buildInfo", 1)).getString("version");
    }

    public double cpuSeconds() {
        return nodes().stream().mapToDouble(node -> node.process().cpuSeconds()).sum();
    }

    /** The same by the servers' own counters, which are far finer than the system's. */
    public double countedCpuSeconds() {
        return nodes().stream()
                .map(node -> node.admin(
                                doc("serverStatus", 1, "metrics", 0, "wiredTiger", 0, "tcmalloc", 0, "locks", 0))
                        .get("extra_info", Document.class))
                .mapToDouble(info -> (info.getLong("user_time_us") + info.getLong("system_time_us")) / 1e6)
                .sum();
    }

    @Override
    public void close() {
        client.close();
        nodes().forEach(Node::close);
    }
}
