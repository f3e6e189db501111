package library;

import static support.Show.attempt;
import static support.Show.show;

import java.io.File;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousServerSocketChannel;
import java.nio.channels.AsynchronousSocketChannel;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.Future;
import support.Threads;

/** Talks only to servers that it has just opened on the loopback interface. */
public class Sockets {
    static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    public static void main(String[] args) throws Exception {
        try (ServerSocket server = new ServerSocket(0, 1, LOOPBACK); Socket client = new Socket(LOOPBACK, server.getLocalPort())) {
            Thread echo = Threads.start("echo", () -> {
                try (Socket peer = server.accept()) {
                    peer.getOutputStream().write(peer.getInputStream().readAllBytes());
                }
            });
            client.setTcpNoDelay(true);
            client.setSoTimeout(5);
            attempt("silence", () -> client.getInputStream().read());
            client.setSoTimeout(0);
            byte[] message = new byte[300_000];
            new Random(1).nextBytes(message);
            client.getOutputStream().write(message);
            client.shutdownOutput();
            show("echo", Arrays.equals(message, client.getInputStream().readAllBytes()), client.getTcpNoDelay());
            echo.join();
            attempt("in use", () -> new ServerSocket(server.getLocalPort(), 1, LOOPBACK));
        }
        try (DatagramSocket receiver = new DatagramSocket(0, LOOPBACK); DatagramSocket sender = new DatagramSocket(0, LOOPBACK)) {
            sender.send(new DatagramPacket(new byte[] {1, 2, 3}, 3, receiver.getLocalSocketAddress()));
            DatagramPacket packet = new DatagramPacket(new byte[4], 4);
            receiver.receive(packet);
            show("datagram", packet.getData(), packet.getLength(), packet.getPort() == sender.getLocalPort());
        }
        try (ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(UnixDomainSocketAddress.of("socket"));
                SocketChannel client = SocketChannel.open(server.getLocalAddress()); SocketChannel peer = server.accept()) {
            show("local socket", client.write(ByteBuffer.allocate(5)), peer.read(ByteBuffer.allocate(9)), new File("socket").delete());
        }
        try (AsynchronousServerSocketChannel server = AsynchronousServerSocketChannel.open().bind(new InetSocketAddress(LOOPBACK, 0));
                AsynchronousSocketChannel client = AsynchronousSocketChannel.open()) {
            Future<AsynchronousSocketChannel> peer = server.accept();
            client.connect(server.getLocalAddress()).get();
            show("asynchronous", client.write(ByteBuffer.allocateDirect(7)).get(), peer.get().read(ByteBuffer.allocate(9)).get());
        }
        show("interface", NetworkInterface.getByInetAddress(LOOPBACK).isLoopback());
    }
}
