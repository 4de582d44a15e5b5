import java.awt.Color;
import java.awt.SplashScreen;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.swing.JButton;
import javax.swing.JFrame;
import javax.swing.JLabel;
import javax.swing.JPanel;
import javax.swing.SwingUtilities;

/** Opens an orange window once the file `open` exists, and ends once `close` does. */
public class Window {
    static JFrame frame;

    static void await(String file) throws InterruptedException {
        while (!Files.exists(Path.of(file))) Thread.sleep(20);
    }

    public static void main(String[] args) throws Exception {
        System.out.println("splash " + (SplashScreen.getSplashScreen() != null));
        await("open");
        SwingUtilities.invokeAndWait(() -> {
            JPanel panel = new JPanel();
            panel.setBackground(new Color(0xE08A2E));
            panel.add(new JLabel("Swing on " + System.getProperty("java.vm.name")));
            panel.add(new JButton("A button"));
            frame = new JFrame("A window");
            frame.setContentPane(panel);
            frame.setBounds(40, 40, 420, 200);
            frame.setVisible(true);
        });
        await("close");
        SwingUtilities.invokeAndWait(frame::dispose);
        Files.createFile(Path.of("closed"));
    }
}
