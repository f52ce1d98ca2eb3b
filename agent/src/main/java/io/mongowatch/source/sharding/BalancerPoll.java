package io.mongowatch.source.sharding;

import static io.mongowatch.mongo.Commands.doc;
import static java.time.Duration.ofSeconds;

import io.mongowatch.model.Inventory;
import io.mongowatch.model.sharding.BalancerStatus;
import io.mongowatch.mongo.Gateway;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.sharding.BalancerParser;
import io.mongowatch.schedule.Priority;
import io.mongowatch.source.EngineLink;
import io.mongowatch.source.Grant;
import io.mongowatch.source.Poll;
import io.mongowatch.source.Servers;
import io.mongowatch.source.SourceSpec;
import io.vertx.core.Future;
import java.time.Instant;
import java.util.OptionalDouble;

/** Reads whether the balancer may run, and what it has done lately. */
public final class BalancerPoll implements Poll {
    public static final SourceSpec SPEC = SourceSpec.named("balancer")
            .offers(BalancerStatus.class)
            .needs(Grant.Resource.CONFIG, "find")
            .onlyWhenSharded()
            .easedWhenQuiet()
            .polled(ofSeconds(5));

    private final EngineLink engine;
    private final Servers servers;
    private final Changelog changelog;
    private OptionalDouble rounds = OptionalDouble.empty();
    private long roundStartMillis;

    public BalancerPoll(EngineLink engine, Servers servers, Changelog changelog) {
        this.engine = engine;
        this.servers = servers;
        this.changelog = changelog;
    }

    @Override
    public Future<String> read() {
        Gateway router = servers.router(Priority.ROUTINE);
        return changelog
                .refreshIfStale()
                .compose(done -> router.first("config", doc("find", "settings", "filter", doc("_id", "balancer"))))
                .compose(settings -> router.admin(doc("balancerStatus", 1)).map(status -> describe(settings, status)))
                .onSuccess(engine::emit)
                .map("");
    }

    private BalancerStatus describe(Reply settings, Reply status) {
        long now = engine.now();
        if (!BalancerParser.isInRound(status) || rounds.isEmpty() || !rounds.equals(BalancerParser.rounds(status))) {
            roundStartMillis = now;
        }
        rounds = BalancerParser.rounds(status);
        Instant configTime = Instant.ofEpochMilli(servers.clocks().serverNow(Inventory.CONFIG_SERVERS));
        return new BalancerStatus(
                now,
                BalancerParser.isEnabled(status),
                BalancerParser.mayRun(settings, configTime.atOffset(changelog.configOffset())),
                (now - roundStartMillis) / 1000.0,
                changelog.migrations());
    }
}
