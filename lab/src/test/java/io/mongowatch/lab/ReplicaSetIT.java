package io.mongowatch.lab;

import io.mongowatch.lab.cluster.Layout;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.ClassOrderer;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.TestClassOrder;

/** The tests that run side by side on one replica set. The slowest begin first. */
@TestClassOrder(ClassOrderer.OrderAnnotation.class)
class ReplicaSetIT {
    private static SharedCluster shared;
    private static LookBackCases.Storm storm;

    @BeforeAll
    static void start() {
        shared = SharedCluster.start(Layout.replicaSet());
        storm = LookBackCases.Storm.on(shared.cluster());
    }

    @AfterAll
    static void stop() {
        shared.close();
    }

    @Nested
    @Order(1)
    @SideBySide
    class SlowFaults extends SlowFaultCases {
        SlowFaults() {
            super(shared);
        }
    }

    @Nested
    @Order(2)
    @SideBySide
    class Restarts extends RestartCases {
        Restarts() {
            super(shared);
        }
    }

    @Nested
    @Order(3)
    @SideBySide
    class Checks extends AuditCases {
        Checks() {
            super(shared);
        }
    }

    @Nested
    @Order(4)
    @SideBySide
    class LookingBack extends LookBackCases {
        LookingBack() {
            super(shared, storm);
        }
    }
}
