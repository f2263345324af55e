import java.io.File;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import javax.tools.ToolProvider;

/** Runs javac on one package after another. usage: Compile SECONDS MODULE_FOLDER PACKAGE... */
public final class Compile {
  private Compile() {}

  public static void main(String[] arguments) {
    long end = System.nanoTime() + Long.parseLong(arguments[0]) * 1_000_000_000L;
    String module = arguments[1];
    List<String> packages = Arrays.asList(arguments).subList(2, arguments.length);
    for (int turn = 0; System.nanoTime() < end; turn++) {
      List<String> command = new ArrayList<>(List.of("-nowarn", "-d", module + "/../classes"));
      command.addAll(List.of("-implicit:none", "--patch-module", "java.base=" + module));
      for (File source : new File(module, packages.get(turn % packages.size())).listFiles()) {
        if (source.isFile())
          command.add(source.getPath());
      }
      String[] words = command.toArray(new String[0]);
      if (ToolProvider.getSystemJavaCompiler().run(null, null, null, words) != 0)
        System.exit(1);
    }
  }
}
