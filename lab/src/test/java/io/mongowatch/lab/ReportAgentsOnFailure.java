package io.mongowatch.lab;

import io.mongowatch.lab.cluster.AgentReports;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Prints the status and log of the agents that a failing test started, and of those that its class shares. JUnit finds
 * it as a service, so it covers every test in the lab.
 */
public final class ReportAgentsOnFailure
        implements BeforeAllCallback, BeforeEachCallback, AfterEachCallback, AfterAllCallback {
    private enum Key {
        COUNT_BEFORE_CLASS,
        COUNT_BEFORE_TEST,
        SHARED
    }

    private record Shared(List<AgentReports.Report> reports) {}

    /** An agent that another of these threads started belongs to a test that runs beside this one. */
    private final Set<Thread> testThreads = ConcurrentHashMap.newKeySet();

    @Override
    public void beforeAll(ExtensionContext testClass) {
        store(testClass).put(Key.COUNT_BEFORE_CLASS, AgentReports.count());
    }

    @Override
    public void beforeEach(ExtensionContext test) {
        testThreads.add(Thread.currentThread());
        ExtensionContext testClass = test;
        while (testClass.getTestMethod().isPresent()) {
            testClass = testClass.getParent().orElseThrow();
        }
        store(testClass).computeIfAbsent(Key.SHARED, key -> new Shared(since(test, Key.COUNT_BEFORE_CLASS)));
        store(test).put(Key.COUNT_BEFORE_TEST, AgentReports.count());
    }

    @Override
    public void afterEach(ExtensionContext test) {
        printIfFailed(
                test,
                Stream.concat(
                        store(test).get(Key.SHARED, Shared.class).reports().stream(),
                        since(test, Key.COUNT_BEFORE_TEST).stream()));
    }

    /** A class's own context fails only when its set-up or tear-down does. */
    @Override
    public void afterAll(ExtensionContext testClass) {
        printIfFailed(testClass, since(testClass, Key.COUNT_BEFORE_CLASS).stream());
    }

    private List<AgentReports.Report> since(ExtensionContext context, Key count) {
        return AgentReports.since(store(context).get(count, Integer.class)).stream()
                .filter(report ->
                        report.starter().equals(Thread.currentThread()) || !testThreads.contains(report.starter()))
                .toList();
    }

    private static ExtensionContext.Store store(ExtensionContext context) {
        return context.getStore(ExtensionContext.Namespace.create(ReportAgentsOnFailure.class));
    }

    private static void printIfFailed(ExtensionContext context, Stream<AgentReports.Report> reports) {
        if (context.getExecutionException().isPresent()) {
            reports.forEach(report -> System.out.println(context.getDisplayName() + " failed:\n" + report.text()));
        }
    }
}
