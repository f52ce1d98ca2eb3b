package io.mongowatch.lab;

import io.mongowatch.lab.cluster.Layout;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.ClassOrderer;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.TestClassOrder;

/** The tests that share one sharded cluster: first those that cannot disturb each other, then the rest in turn. */
@TestClassOrder(ClassOrderer.OrderAnnotation.class)
class ShardedIT {
    private static SharedCluster shared;

    @BeforeAll
    static void start() {
        shared = SharedCluster.start(Certificates.allowed(Layout.sharded(2).routers(3)));
    }

    @AfterAll
    static void stop() {
        shared.close();
    }

    /** The slowest begin first. */
    @Nested
    @Order(1)
    class Together {
        @Nested
        @Order(1)
        @SideBySide
        class AlertPath extends AlertPathCases {
            AlertPath() {
                super(shared);
            }
        }

        @Nested
        @Order(2)
        @SideBySide
        class Sidecars extends SidecarCases {
            Sidecars() {
                super(shared);
            }
        }

        @Nested
        @Order(3)
        @SideBySide
        class Streams extends StreamCases {
            Streams() {
                super(shared);
            }
        }

        @Nested
        @Order(4)
        @SideBySide
        class ShardKeys extends ShardKeyCases {
            ShardKeys() {
                super(shared);
            }
        }

        @Nested
        @Order(5)
        @SideBySide
        class Access extends AccessCases {
            Access() {
                super(shared);
            }
        }

        @Nested
        @Order(6)
        @SideBySide
        class Tls extends TlsCases {
            Tls() {
                super(shared);
            }
        }

        @Nested
        @Order(7)
        @SideBySide
        class Floods extends SamplingCases {
            Floods() {
                super(shared);
            }
        }
    }

    @Nested
    @Order(2)
    class Feeds extends TwoFeedsCases {
        Feeds() {
            super(shared);
        }
    }

    @Nested
    @Order(3)
    class Freezes extends FreezeCases {
        Freezes() {
            super(shared);
        }
    }
}
