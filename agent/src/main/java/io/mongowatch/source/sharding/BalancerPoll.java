package io.mongowatch.source.sharding;

import static io.mongowatch.mongo.Commands.doc;
import static java.time.Duration.ofSeconds;

import io.mongowatch.model.Inventory;
import io.mongowatch.model.sharding.BalancerStatus;
import io.mongowatch.mongo.Gateway;
import io.mongowatch.parse.Reply;
import io.mongowatch.source.Grant;
import io.mongowatch.source.Poll;
import io.mongowatch.source.SourceContext;
import io.mongowatch.source.SourceSpec;
import io.vertx.core.Future;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.temporal.ChronoField;
import java.util.List;
import java.util.OptionalDouble;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads whether the balancer may run, and what it has done lately. */
public final class BalancerPoll implements Poll {
    public static final SourceSpec SPEC = SourceSpec.named("balancer")
            .offers(BalancerStatus.class)
            .needs(Grant.Resource.CONFIG, "find")
            .onlyWhenSharded()
            .easedWhenQuiet()
            .polled(ofSeconds(5), BalancerPoll::new);

    private static final Pattern TIME = Pattern.compile("(\\d{1,2}):(\\d{1,2})");

    private final SourceContext context;
    private final Changelog changelog;
    private OptionalDouble rounds = OptionalDouble.empty();
    private long roundStartMillis;

    BalancerPoll(SourceContext context) {
        this.context = context;
        this.changelog = new Changelog(context);
    }

    @Override
    public Future<String> read() {
        Gateway router = context.router();
        return changelog
                .refresh()
                .compose(done -> router.first("config", doc("find", "settings", "filter", doc("_id", "balancer"))))
                .compose(settings -> router.admin(doc("balancerStatus", 1)).map(status -> {
                    long now = context.now();
                    if (!status.isTrue("inBalancerRound")
                            || rounds.isEmpty()
                            || !rounds.equals(status.optional("numBalancerRounds"))) {
                        roundStartMillis = now;
                    }
                    rounds = status.optional("numBalancerRounds");
                    context.emit(new BalancerStatus(
                            now,
                            !status.text("mode").equals("off"),
                            mayRun(
                                    settings,
                                    Instant.ofEpochMilli(context.clocks.serverNow(Inventory.CONFIG_SERVERS))
                                            .atOffset(changelog.configOffset())),
                            (now - roundStartMillis) / 1000.0,
                            changelog.migrations()));
                    return "";
                }));
    }

    /** From 8.3 on, windows for days of the week take the place of the daily one. One that passes midnight belongs to the day on which it begins. */
    static boolean mayRun(Reply settings, OffsetDateTime configTime) {
        List<Reply> weekly = settings.children("activeWindowDOW");
        return weekly.isEmpty()
                ? insideWindow(settings.child("activeWindow"), configTime)
                : weekly.stream()
                        .anyMatch(window -> insideWindow(window, configTime)
                                && configTime
                                        .minusMinutes(minuteOfDay(window.text("start")))
                                        .getDayOfWeek()
                                        .name()
                                        .equalsIgnoreCase(window.text("day")));
    }

    /** Outside its window the balancer still reports itself on. The window is in the config server's local time. */
    private static boolean insideWindow(Reply window, OffsetDateTime configTime) {
        int start = minuteOfDay(window.text("start"));
        int stop = minuteOfDay(window.text("stop"));
        int minute = configTime.get(ChronoField.MINUTE_OF_DAY);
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
