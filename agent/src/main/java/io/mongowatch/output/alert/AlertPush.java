package io.mongowatch.output.alert;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.mongowatch.engine.view.Snapshot;
import io.mongowatch.json.Json;
import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.Measurements;
import io.mongowatch.model.Role;
import io.mongowatch.output.Links;
import io.mongowatch.output.metrics.ClusterSeries;
import io.vertx.core.Future;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.RequestOptions;
import java.net.ConnectException;
import java.net.URI;
import java.net.UnknownHostException;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends alerts to one Alertmanager over API v2: on change, and again each minute. One request is in flight at a time.
 */
public final class AlertPush {
    private static final Logger LOG = LoggerFactory.getLogger(AlertPush.class);
    private static final Duration RESEND = ofMinutes(1);
    private static final Duration LIFETIME = RESEND.multipliedBy(4);
    private static final Duration RETRY = ofSeconds(5);
    private static final Duration TIMEOUT = ofSeconds(5);
    private static final int MAX_UNSENT_RESOLUTIONS = 1000;

    private final HttpClient client;
    private final Duration timeout;
    private final URI address;
    private final String name;
    private final Alerts alerts;
    private final InheritedAlerts inherited = new InheritedAlerts();
    private final AlertmanagerClock clock = new AlertmanagerClock();
    private final Map<Map<String, String>, Alerts.Alert> resolved = new BoundedMap<>(MAX_UNSENT_RESOLUTIONS);
    private Map<Map<String, String>, Alerts.Alert> firing = Map.of();
    private Role role = Role.UNDECIDED;
    private long dueMillis;
    private long askMillis;
    private boolean sending;
    private volatile boolean up = true;
    private final AtomicLong failures = new AtomicLong();

    public AlertPush(HttpClient client, URI address, Links links, Notices notices) {
        this(client, address, links, notices, TIMEOUT);
    }

    AlertPush(HttpClient client, URI address, Links links, Notices notices, Duration timeout) {
        this.client = client;
        this.timeout = timeout;
        this.address = address;
        this.alerts = new Alerts(links, notices);
        // The address may carry a password.
        this.name = address.getScheme() + "://" + address.getHost()
                + (address.getPort() < 0 ? "" : ":" + address.getPort()) + address.getRawPath();
    }

    /** The notices must have followed this snapshot already. */
    public void offer(Snapshot snapshot) {
        List<Alerts.Alert> presumed = alerts.presumed(snapshot);
        Map<Map<String, String>, Alerts.Alert> current = Stream.concat(
                        alerts.of(snapshot).stream(),
                        presumed.stream()
                                .flatMap(inherited::wordedAs)
                                .flatMap(held -> Stream.of(Alerts.quietening(held), held)))
                .collect(Collectors.toMap(Alerts.Alert::labels, alert -> alert, (first, twin) -> first));
        // Any sender's resolve wins, so an agent that hands over falls silent instead.
        if (snapshot.role().equals(role) || snapshot.role().watching()) {
            resolved.putAll(firing);
        }
        resolved.keySet().removeAll(current.keySet());
        alerts.ended(snapshot)
                .flatMap(alert -> Stream.concat(Stream.of(alert), inherited.wordedAs(alert)))
                .forEach(alert -> resolved.replace(alert.labels(), alert));
        inherited.keepOnly(presumed);
        if (up && !current.keySet().equals(firing.keySet())) {
            dueMillis = 0;
        }
        role = snapshot.role();
        firing = current;
        if (!sending && snapshot.monotonicMillis() >= dueMillis) {
            send(snapshot.at(), snapshot.monotonicMillis());
        } else if (!sending && snapshot.monotonicMillis() >= askMillis) {
            inherited.unasked(presumed).ifPresent(alertName -> ask(alertName, presumed, snapshot.monotonicMillis()));
        }
    }

    /** Asks which alerts of this name are open. */
    private void ask(String alertName, List<Alerts.Alert> presumed, long monotonicMillis) {
        sending = true;
        client.request(request(HttpMethod.GET, "?filter=alertname%3D" + alertName))
                .compose(open -> inTime(open, open.send().compose(HttpClientResponse::body)))
                .map(body -> {
                    inherited.answered(alertName, presumed, body.toString(UTF_8));
                    return true;
                })
                .onComplete(answer -> {
                    sending = false;
                    if (answer.failed()) {
                        askMillis = monotonicMillis + RESEND.toMillis();
                        LOG.debug("Alertmanager {} did not list its alerts: {}", name, reason(answer.cause()));
                    }
                });
    }

    private void send(Instant now, long monotonicMillis) {
        Set<Map<String, String>> ended = Set.copyOf(resolved.keySet());
        Duration skew = clock.skew(now, monotonicMillis);
        String body = Json.write(Stream.concat(
                        firing.values().stream().map(alert -> AlertJson.of(alert, now, LIFETIME, skew)),
                        resolved.values().stream()
                                // An inhibition that outlasted its alert would swallow the resolution.
                                .sorted(Comparator.comparing(
                                        alert -> !alert.name().equals(Alerts.MUTED)))
                                .map(alert -> AlertJson.of(alert, now, Duration.ZERO, skew)))
                .toList());
        sending = true;
        dueMillis = monotonicMillis + RESEND.toMillis();
        client.request(request(HttpMethod.POST, ""))
                .compose(open -> exchange(open, body))
                .onComplete(reply -> {
                    sending = false;
                    boolean accepted = reply.succeeded() && reply.result().statusCode() / 100 == 2;
                    if (accepted && clock.correct(reply.result().getHeader("Date"), now, monotonicMillis)) {
                        dueMillis = 0;
                    } else if (accepted) {
                        resolved.keySet().removeAll(ended);
                    } else {
                        failures.incrementAndGet();
                        dueMillis = monotonicMillis + RETRY.toMillis();
                        if (up) {
                            LOG.warn(
                                    "Alertmanager {} did not take the alerts: {}",
                                    name,
                                    reply.succeeded() ? "HTTP " + reply.result().statusCode() : reason(reply.cause()));
                        }
                    }
                    up = accepted;
                });
    }

    private RequestOptions request(HttpMethod method, String query) {
        RequestOptions request = new RequestOptions()
                .setMethod(method)
                .setAbsoluteURI(name + "/api/v2/alerts" + query)
                .setConnectTimeout(timeout.toMillis())
                .putHeader("Content-Type", "application/json");
        if (address.getUserInfo() != null) {
            request.putHeader(
                    "Authorization",
                    "Basic "
                            + Base64.getEncoder()
                                    .encodeToString(address.getUserInfo().getBytes(UTF_8)));
        }
        return request;
    }

    private Future<HttpClientResponse> exchange(HttpClientRequest request, String body) {
        return inTime(
                request, request.send(body).compose(response -> response.end().map(response)));
    }

    /** The client's own timeout ends with the reply's headers, so it would wait for a stalled body for ever. */
    private <T> Future<T> inTime(HttpClientRequest request, Future<T> reply) {
        return reply.timeout(timeout.toMillis(), TimeUnit.MILLISECONDS).onFailure(failure -> {
            // A graceful close would wait for the reply.
            request.connection().shutdown(0, TimeUnit.SECONDS);
        });
    }

    private static String reason(Throwable failure) {
        if (failure instanceof TimeoutException) {
            return "no complete answer in time";
        }
        if (failure instanceof UnknownHostException) {
            return "its host name is not known";
        }
        if (failure instanceof SSLException) {
            return "TLS failed; check its certificate, and that it speaks https";
        }
        return failure instanceof ConnectException
                ? "cannot connect"
                : "the connection broke, or the answer was not HTTP";
    }

    public void export(Measurements metrics) {
        metrics.flag(ClusterSeries.PUSHED, up, name);
        metrics.put(ClusterSeries.PUSH_FAILURES, (double) failures.get(), name);
    }

    /** An alert as Alertmanager's API takes it, with names in camel case. */
    record AlertJson(
            Map<String, String> labels,
            Map<String, String> annotations,
            @JsonProperty("startsAt") String startsAt,
            @JsonProperty("endsAt") String endsAt) {
        /** Alertmanager refuses an alert that starts after its end, as one could once the clock has been set back. */
        static AlertJson of(Alerts.Alert alert, Instant now, Duration left, Duration skew) {
            Instant start = alert.startsAt().isAfter(now) ? now : alert.startsAt();
            return new AlertJson(
                    alert.labels(),
                    alert.annotations(),
                    start.plus(skew).toString(),
                    now.plus(left).plus(skew).toString());
        }
    }
}
