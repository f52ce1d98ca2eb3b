package io.mongowatch.lab;

import static java.util.Objects.requireNonNull;

import io.mongowatch.lab.cluster.AgentReports;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Prints the status and log of the agents that a failing test started, and of those that its class shares. JUnit finds
 * it as a service, so it covers every test in the lab. */
public final class ReportAgentsOnFailure
        implements BeforeAllCallback, BeforeEachCallback, AfterEachCallback, AfterAllCallback {
    private int firstOfClass;
    private int firstOfTest;
    private @Nullable List<Supplier<String>> shared;

    @Override
    public void beforeAll(ExtensionContext context) {
        firstOfClass = AgentReports.all().size();
        shared = null;
    }

    @Override
    public void beforeEach(ExtensionContext context) {
        if (shared == null) {
            shared = since(firstOfClass);
        }
        firstOfTest = AgentReports.all().size();
    }

    @Override
    public void afterEach(ExtensionContext context) {
        printIfFailed(
                context,
                Stream.concat(requireNonNull(shared).stream(), since(firstOfTest).stream())
                        .toList());
    }

    /** A class's own context fails only when its set-up or tear-down does. */
    @Override
    public void afterAll(ExtensionContext context) {
        printIfFailed(context, shared == null ? since(firstOfClass) : shared);
    }

    private static List<Supplier<String>> since(int first) {
        return AgentReports.all().stream().skip(first).toList();
    }

    private static void printIfFailed(ExtensionContext context, List<Supplier<String>> reports) {
        if (context.getExecutionException().isPresent() && !reports.isEmpty()) {
            System.out.println(context.getDisplayName() + " failed. Its agents:");
            reports.forEach(report -> System.out.println(report.get()));
        }
    }
}
