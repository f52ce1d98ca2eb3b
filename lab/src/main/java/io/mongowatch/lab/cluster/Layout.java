package io.mongowatch.lab.cluster;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.bson.Document;

/** What a lab cluster is made of. */
public final class Layout {
    final int shards;
    final List<Document> extraMembers = new ArrayList<>();
    final List<String> mongodArguments = new ArrayList<>();
    final List<String> allArguments = new ArrayList<>();
    Map<String, String> environment = Map.of();
    int routers = 1;
    double cacheGigabytes = 0.5;
    int oplogMegabytes = 2048;
    boolean auth;
    boolean diagnosticData;
    String version = "";
    String application = "lab-shop";

    private Layout(int shards) {
        this.shards = shards;
    }

    public static Layout sharded(int shards) {
        return new Layout(shards);
    }

    public static Layout replicaSet() {
        return new Layout(0);
    }

    public static Layout standalone() {
        return new Layout(-1);
    }

    /** Adds a member, with these fields in its configuration, to the first shard or the replica set. */
    public Layout member(Document options) {
        extraMembers.add(options);
        return this;
    }

    public Layout routers(int count) {
        routers = count;
        return this;
    }

    public Layout cacheGigabytes(double size) {
        cacheGigabytes = size;
        return this;
    }

    public Layout oplogMegabytes(int size) {
        oplogMegabytes = size;
        return this;
    }

    /** For a test that can run on only one version of the server, whatever the environment asks for. */
    public Layout version(String wanted) {
        version = wanted;
        return this;
    }

    /** The name by which the servers know the lab's client. */
    public Layout application(String name) {
        application = name;
        return this;
    }

    /** Has the servers collect diagnostic data, as they do by default. The lab otherwise saves the CPU for that. */
    public Layout diagnosticData() {
        diagnosticData = true;
        return this;
    }

    public Layout auth() {
        auth = true;
        return this;
    }

    public Layout mongod(String... arguments) {
        mongodArguments.addAll(List.of(arguments));
        return this;
    }

    public Layout everyNode(String... arguments) {
        allArguments.addAll(List.of(arguments));
        return this;
    }

    /** Variables for every server. */
    public Layout environment(Map<String, String> variables) {
        environment = variables;
        return this;
    }

    public Cluster start() {
        return new Cluster(this);
    }
}
