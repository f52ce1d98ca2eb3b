package io.mongowatch.source;

import io.mongowatch.mongo.Gateway;
import java.util.Comparator;
import java.util.List;
import java.util.Set;

/** One shard's data-bearing members, as far as they are known. Arbiters are never among them: they hold no logins. */
final class ReplicaSet {
    final String shard;
    private final SourceContext context;
    private final boolean shardLocal;
    private List<String> seeds = List.of();
    private List<String> configured = List.of();
    private String primary = "";

    ReplicaSet(SourceContext context, String shard) {
        this.context = context;
        this.shard = shard;
        this.shardLocal = context.inventory.topology().isSharded() && !shard.equals("config");
    }

    void seed(List<String> hosts) {
        if (!Set.copyOf(hosts).equals(Set.copyOf(seeds))) {
            configured = List.of();
        }
        seeds = hosts;
    }

    void configure(List<String> hosts) {
        configured = hosts;
    }

    void primary(String host) {
        primary = host;
    }

    /** The last known primary comes first. A standalone server has the one empty address. */
    List<String> hosts() {
        List<String> hosts = configured.isEmpty() ? seeds : configured;
        return hosts.isEmpty()
                ? List.of("")
                : hosts.stream()
                        .sorted(Comparator.comparing(host -> !host.equals(primary)))
                        .toList();
    }

    Gateway gateway(String host) {
        return host.isEmpty() ? context.router() : context.mongo.member(host, shardLocal);
    }
}
