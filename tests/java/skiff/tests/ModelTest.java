package skiff.tests;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertNotEquals;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import android.content.res.AssetFileDescriptor;
import android.content.res.AssetManager;
import java.io.IOException;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.Collections;
import org.junit.Test;
import skiff.DataType;
import skiff.Model;
import skiff.Port;
import skiff.Predictor;
import skiff.SkiffException;
import skiff.Tensor;

public final class ModelTest extends Fixture {
  // JNI's own strings would spell the last character otherwise than UTF-8 does.
  private static final String FOREIGN = "\u00e9\u8239\ud83d\udea3";

  @Test
  public void describesItsPorts() {
    try (Model model = Model.load("pair.skiff")) {
      assertEquals("[a: FLOAT32[-1, 2], b: FLOAT32[2]]", model.inputs().toString());
      assertEquals("[sum: FLOAT32[-1, 2], product: FLOAT32[-1, 2]]", model.outputs().toString());
      assertEquals(2, model.requiredInputs());
      assertEquals(1, model.outputIndex("product"));
      assertEquals(0, model.inputs().get(0).scale(), 0);
      assertFalse(model.inputs().get(0).hasRecipe());
      assertRefused(IllegalArgumentException.class, "no input 'c'", () -> model.inputIndex("c"));
    }
    assertTrue(Model.libraryVersion().matches("\\d+\\.\\d+\\.\\d+"));
  }

  @Test
  public void givesQuantization() {
    try (Model model = Model.load("quantized.skiff")) {
      Port input = model.inputs().get(0);
      Port output = model.outputs().get(0);
      assertEquals("INT8 0.5 -3", input.type() + " " + input.scale() + " " + input.zeroPoint());
      assertEquals("INT8 0.25 7", output.type() + " " + output.scale() + " " + output.zeroPoint());
    }
  }

  @Test
  public void agreesWithTheEngineOnEveryType() {
    try (Predictor predictor = open("casts")) {
      predictor.run(vector(1, 1, 1));
      for (DataType type : DataType.values()) {
        Tensor output = predictor.output(type.name());
        assertEquals(type, output.type());
        // Three equal elements are the same when read from the second as from the first.
        ByteBuffer bytes = output.buffer();
        Buffer later = bytes.duplicate().position(type.bytes());
        assertEquals(type.name(), bytes.duplicate().limit(2 * type.bytes()), later);
        assertNotEquals(type.name(), direct(2 * type.bytes()), later);
      }
    }
  }

  @Test
  public void takesAnyCharactersInPathsNamesAndMessages() {
    try (Predictor predictor = open(FOREIGN)) {
      predictor.run(Collections.singletonMap("in" + FOREIGN, vector(4)));
      assertHolds(predictor.output("out" + FOREIGN), -4);
      assertRefused(SkiffException.class, "in" + FOREIGN, () -> predictor.run(vector(1, 2)));
    }
    assertRefused(SkiffException.class, FOREIGN + "x", () -> Model.load(FOREIGN + "x"));
    assertRefused(IllegalArgumentException.class, "NUL", () -> Model.load("step.skiff\0.txt"));
  }

  @Test
  public void copiesAFileThatIsThenOverwritten() throws IOException {
    Path path = Files.write(Paths.get("overwritten.skiff"), read("weights.skiff"));
    try (Model model = Model.loadFileCopy(path.toString());
        Predictor predictor = new Predictor(model)) {
      Files.write(path, new byte[1]);
      assertMultiplies(predictor);
    }
  }

  @Test
  public void copiesAnyBuffer() throws IOException {
    byte[] file = read("weights.skiff");
    for (ByteBuffer buffer :
        Arrays.asList(direct(file.length + 9), ByteBuffer.allocate(file.length + 9))) {
      buffer.position(3);
      buffer.put(file).flip().position(3);
      try (Model model = Model.loadCopy(buffer.asReadOnlyBuffer());
          Predictor predictor = new Predictor(model)) {
        buffer.put(new byte[file.length]);
        assertMultiplies(predictor);
      }
    }
  }

  @Test
  public void mapsPartOfADescriptor() throws IOException {
    Model model;
    try (AssetFileDescriptor asset = new AssetManager().openFd("weights.skiff")) {
      int descriptor = asset.getParcelFileDescriptor().getFd();
      assertRefused(SkiffException.class, "offset", () -> Model.load(descriptor, 1L << 40, -1));
      model = Model.load(descriptor, 4, asset.getLength());
    }
    assertMultiplies(new Predictor(model));
  }

  @Test
  public void refusesWhatIsNoModel() throws IOException {
    byte[] file = read("weights.skiff");
    assertThrows(SkiffException.class, () -> Model.load(-1, 0, -1));
    assertThrows(SkiffException.class, () -> Model.load("labels.txt"));
    assertThrows(SkiffException.class, () -> Model.loadCopy(ByteBuffer.allocate(0)));
    assertThrows(SkiffException.class, () -> Model.loadInPlace(direct(0)));
    assertThrows(SkiffException.class,
        () -> Model.loadInPlace((ByteBuffer) direct(file).limit(file.length / 2)));
    assertRefused(IllegalArgumentException.class, "not direct",
        () -> Model.loadInPlace(ByteBuffer.wrap(file)));
  }
}
