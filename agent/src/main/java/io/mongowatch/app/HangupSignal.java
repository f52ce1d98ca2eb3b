package io.mongowatch.app;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import org.slf4j.LoggerFactory;

/**
 * Catches SIGHUP. The JDK's only way is {@code sun.misc.Signal}, and naming that draws a warning that cannot be
 * suppressed.
 */
final class HangupSignal {
    private HangupSignal() {}

    static void handle(Runnable action) {
        try {
            Class<?> signal = Class.forName("sun.misc.Signal");
            Class<?> handler = Class.forName("sun.misc.SignalHandler");
            MethodHandle run = MethodHandles.dropArguments(
                    MethodHandles.publicLookup()
                            .findVirtual(Runnable.class, "run", MethodType.methodType(void.class))
                            .bindTo(action),
                    0,
                    signal);
            signal.getMethod("handle", signal, handler)
                    .invoke(
                            null,
                            signal.getConstructor(String.class).newInstance("HUP"),
                            MethodHandleProxies.asInterfaceInstance(handler, run));
        } catch (ReflectiveOperationException e) {
            LoggerFactory.getLogger(HangupSignal.class)
                    .warn("SIGHUP is not available here, so settings cannot be reloaded");
        }
    }
}
