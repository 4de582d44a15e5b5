import io.netty.bootstrap.*;
import io.netty.buffer.ByteBuf;
import io.netty.channel.*;
import io.netty.channel.epoll.*;
import io.netty.handler.codec.FixedLengthFrameDecoder;
import java.util.concurrent.CompletableFuture;

/** A client and a server pass a number back and forth, and each changes it. */
public class Echo {
    static final CompletableFuture<Long> last = new CompletableFuture<>();

    static void send(Channel channel, int round, long value) {
        channel.writeAndFlush(channel.alloc().directBuffer().writeInt(round).writeLong(value));
    }

    static ChannelInitializer<Channel> player(long factor) {
        return new ChannelInitializer<>() {
            @Override
            protected void initChannel(Channel channel) {
                channel.pipeline().addLast(new FixedLengthFrameDecoder(12), new SimpleChannelInboundHandler<ByteBuf>() {
                    @Override
                    protected void channelRead0(ChannelHandlerContext context, ByteBuf message) {
                        int round = message.readInt();
                        if (round == 20_000) last.complete(message.readLong());
                        else send(channel, round + 1, message.readLong() * factor + round);
                    }
                });
            }
        };
    }

    public static void main(String[] args) throws Exception {
        var loops = new MultiThreadIoEventLoopGroup(1, EpollIoHandler.newFactory());
        Channel server = new ServerBootstrap().group(loops).channel(EpollServerSocketChannel.class).childHandler(player(31))
            .bind("127.0.0.1", 0).sync().channel();
        send(new Bootstrap().group(loops).channel(EpollSocketChannel.class).handler(player(17)).connect(server.localAddress()).sync().channel(), 0, 1);
        System.out.println(last.get());
        loops.shutdownGracefully(0, 1, java.util.concurrent.TimeUnit.SECONDS).sync();
    }
}
