package io.mongowatch.lab;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mongowatch.lab.cluster.Await;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.stream.Stream;

/** A DNS server on loopback that answers every SRV question with one target, and any other with nothing. */
final class SrvRecord implements AutoCloseable {
    private final DatagramSocket socket = Await.io(() -> new DatagramSocket(0, InetAddress.getLoopbackAddress()));

    SrvRecord(String host, int port) {
        new Thread(() -> {
                    try {
                        while (true) {
                            answer(host, port);
                        }
                    } catch (IOException e) {
                        // Closed.
                    }
                })
                .start();
    }

    private void answer(String host, int port) throws IOException {
        DatagramPacket question = new DatagramPacket(new byte[512], 512);
        socket.receive(question);
        ByteBuffer reply = ByteBuffer.allocate(1024).put(question.getData(), 0, question.getLength());
        boolean srv = reply.getShort(question.getLength() - 4) == 33;
        reply.putShort(2, (short) 0x8180).putShort(6, (short) (srv ? 1 : 0));
        if (srv) {
            reply.putShort((short) 0xc00c)
                    .putShort((short) 33)
                    .putShort((short) 1)
                    .putInt(60)
                    .putShort((short) (host.length() + 8))
                    .putInt(0)
                    .putShort((short) port);
            Stream.of(host.split("\\."))
                    .forEach(label -> reply.put((byte) label.length()).put(label.getBytes(UTF_8)));
            reply.put((byte) 0);
        }
        socket.send(new DatagramPacket(reply.array(), reply.position(), question.getSocketAddress()));
    }

    String url() {
        return "dns://127.0.0.1:" + socket.getLocalPort();
    }

    @Override
    public void close() {
        socket.close();
    }
}
