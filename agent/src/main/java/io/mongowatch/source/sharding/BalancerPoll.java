package io.mongowatch.source.sharding;

import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.sharding.BalancerStatus;
import io.mongowatch.mongo.Gateway;
import io.mongowatch.mongo.Reply;
import io.mongowatch.source.Poll;
import io.mongowatch.source.SourceContext;
import io.vertx.core.Future;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads whether the balancer may run, and what it has done lately. */
public final class BalancerPoll implements Poll {
    private static final Pattern TIME = Pattern.compile("(\\d{1,2}):(\\d{1,2})");

    private final SourceContext context;
    private final Changelog changelog;
    private double rounds = Double.NaN;
    private long roundStartMillis;

    public BalancerPoll(SourceContext context, Changelog changelog) {
        this.context = context;
        this.changelog = changelog;
    }

    @Override
    public Future<String> read() {
        Gateway router = context.router();
        return changelog
                .refresh()
                .compose(done -> router.first("config", doc("find", "settings", "filter", doc("_id", "balancer"))))
                .compose(settings -> router.admin(doc("balancerStatus", 1)).map(status -> {
                    long now = context.now();
                    if (!status.isTrue("inBalancerRound") || status.number("numBalancerRounds") != rounds) {
                        roundStartMillis = now;
                    }
                    rounds = status.number("numBalancerRounds");
                    context.emit(new BalancerStatus(
                            now,
                            !status.text("mode").equals("off"),
                            insideWindow(settings.child("activeWindow"), context.clocks.serverNow("config")),
                            (now - roundStartMillis) / 1000.0,
                            changelog.migrations()));
                    return "";
                }));
    }

    /** Outside its window the balancer still reports itself on. The config server's time zone is taken to be UTC. */
    static boolean insideWindow(Reply window, long serverMillis) {
        int start = minuteOfDay(window.text("start"));
        int stop = minuteOfDay(window.text("stop"));
        long minute = serverMillis / 60_000 % 1440;
        if (start < 0 || stop < 0) {
            return true;
        }
        return start < stop ? minute >= start && minute < stop : minute >= start || minute < stop;
    }

    private static int minuteOfDay(String text) {
        Matcher time = TIME.matcher(text);
        return time.matches() ? Integer.parseInt(time.group(1)) * 60 + Integer.parseInt(time.group(2)) : -1;
    }
}
