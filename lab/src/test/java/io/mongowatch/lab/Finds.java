package io.mongowatch.lab;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.lab.cluster.AgentReports;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.lang.reflect.Method;
import java.util.Set;
import java.util.regex.Pattern;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.InvocationInterceptor;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;

/**
 * The kinds of finding that a test brings about on real servers, for {@link DetectorCoverageTest}. The test fails
 * unless its agents have opened a finding of each.
 */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
@ExtendWith(Finds.Check.class)
@interface Finds {
    String[] value();

    final class Check implements InvocationInterceptor {
        private static final Pattern OPENED = Pattern.compile(" opened: \\w+ (\\w+)");

        @Override
        public void interceptTestMethod(
                Invocation<Void> test, ReflectiveInvocationContext<Method> call, ExtensionContext context)
                throws Throwable {
            int before = AgentReports.count();
            test.proceed();
            Set<String> opened = AgentReports.since(before).stream()
                    .flatMap(agent -> OPENED.matcher(agent.process().output()).results())
                    .map(line -> line.group(1))
                    .collect(toSet());
            assertThat(opened)
                    .as("the kinds that the agents' logs give as opened")
                    .contains(call.getExecutable().getAnnotation(Finds.class).value());
        }
    }
}
