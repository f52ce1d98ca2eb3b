package io.mongowatch.parse.ftdc;

import io.mongowatch.model.MemberId;
import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.parse.Bson;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.load.Counters;
import io.mongowatch.parse.member.MemberParser;
import io.mongowatch.parse.member.SetStatus;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToDoubleFunction;
import org.bson.BsonDocument;
import org.bson.BsonString;

/** One sample of a server's diagnostic data, or the facts at the head of a file. */
public record DiagnosticSample(Reply data) {
    private static final int ARBITER = 7;
    private static final Map<Integer, String> STATES = Map.of(1, "PRIMARY", 2, "SECONDARY", 3, "RECOVERING");

    /** In a sharded cluster, 8.0 nests each section under one of the server's roles. */
    private Reply section(String name) {
        return data.has("common", name)
                ? data.child("common", name)
                : data.has("shard", name) ? data.child("shard", name) : data.child(name);
    }

    public Reply status() {
        return section("serverStatus");
    }

    public Reply hostInfo() {
        return section("hostInfo");
    }

    /** The machine's own name for the server, with its port. */
    public String host() {
        String host = status().has("host") ? status().text("host") : hostInfo().text("system", "hostname");
        return host.isEmpty() || host.contains(":") ? host : host + ":27017";
    }

    /** Its name in its replica set; empty until it has one. */
    public String memberName() {
        return status().text("repl", "me");
    }

    public String setName() {
        return status().text("repl", "setName");
    }

    public String version() {
        return status().text("version");
    }

    public boolean isRouter() {
        return status().text("process").contains("mongos");
    }

    /** Empty if the server could not give its status, as while it stops. */
    public Optional<Counters> counters() {
        return Counters.ofDiagnosticData(new Reply(Bson.doc("data", data.bson())));
    }

    public MemberStatus memberStatus(long now, MemberId member) {
        Reply all = section("local.oplog.rs.stats");
        Reply oplog = all.has("storageStats") ? all.child("storageStats") : all;
        BsonDocument size =
                Bson.doc("max", (long) oplog.numberOr(0, "maxSize"), "size", (long) oplog.numberOr(0, "size"));
        return MemberParser.parse(now, member, status(), new Reply(size));
    }

    /**
     * Its replica set as it sees it. The data has no configuration, so every member is taken to vote.
     *
     * @param delaySeconds by which a member is meant to trail
     */
    public Optional<SetStatus> set(ToDoubleFunction<String> delaySeconds) {
        Reply status = section("replSetGetStatus");
        List<BsonDocument> settings = new ArrayList<>();
        for (Reply member : status.children("members")) {
            int state = (int) member.numberOr(0, "state");
            String name = member.text("name");
            // The text is still that of the chunk's first sample.
            member.bson().put("stateStr", new BsonString(STATES.getOrDefault(state, "")));
            settings.add(Bson.doc("host", name, "arbiterOnly", state == ARBITER, "secondaryDelaySecs", (long)
                    delaySeconds.applyAsDouble(name)));
        }
        return settings.isEmpty()
                ? Optional.empty()
                : Optional.of(
                        new SetStatus(status, new Reply(Bson.doc("config", Bson.doc("members", settings))), List.of()));
    }
}
