import com.sun.jdi.*;
import com.sun.jdi.event.*;
import com.sun.jdi.request.*;
import java.nio.file.*;
import java.util.*;

public class Debugger {
    static VirtualMachine vm;
    static EventRequestManager requests;

    /** Lets the program run to the request's next event. */
    static <T extends Event> T next(EventRequest request, Class<T> kind) throws InterruptedException {
        request.enable();
        vm.resume();
        for (EventSet events; (events = vm.eventQueue().remove(60_000)) != null; events.resume()) {
            for (Event event : events) {
                if (event.request() != request) continue;
                requests.deleteEventRequest(request);
                return kind.cast(event);
            }
        }
        throw new AssertionError("no event for " + request);
    }

    static String describe(Value value) {
        return value instanceof ObjectReference object && !(value instanceof StringReference) ? object.type().name() : "" + value;
    }

    static void show(String what, ThreadReference thread) throws Exception {
        var locals = new TreeMap<String, String>();
        StackFrame top = thread.frame(0);
        top.getValues(top.visibleVariables()).forEach((variable, value) -> locals.put(variable.name(), describe(value)));
        System.out.println(what + " in " + thread.name() + " at " + thread.frames(0, 2).stream().map(StackFrame::location).toList() + " " + locals);
    }

    static void step(String what, ThreadReference thread, int depth) throws Exception {
        next(requests.createStepRequest(thread, StepRequest.STEP_LINE, depth), StepEvent.class);
        show(what, thread);
    }

    static ThreadReference stopAt(ReferenceType type, int line) throws Exception {
        ThreadReference thread = next(requests.createBreakpointRequest(type.locationsOfLine(line).getFirst()), BreakpointEvent.class).thread();
        show("breakpoint", thread);
        return thread;
    }

    public static void main(String[] args) throws Exception {
        var connector = Bootstrap.virtualMachineManager().listeningConnectors().stream().filter(each -> each.name().contains("Socket")).findAny().get();
        var options = connector.defaultArguments();
        options.get("localAddress").setValue("127.0.0.1");
        options.get("timeout").setValue("60000");
        String address = connector.startListening(options).replaceAll(".*:", "127.0.0.1:");
        Process process = new ProcessBuilder(args[0], "-agentlib:jdwp=transport=dt_socket,address=" + address, "-cp", "out", "Target").inheritIO().start();
        Runtime.getRuntime().addShutdownHook(new Thread(process::destroyForcibly));
        vm = connector.accept(options);
        requests = vm.eventRequestManager();
        vm.eventQueue().remove();

        ClassPrepareRequest loading = requests.createClassPrepareRequest();
        loading.addClassFilter("Target");
        ClassType type = (ClassType) next(loading, ClassPrepareEvent.class).referenceType();
        ThreadReference main = stopAt(type, 13);
        System.out.println(main.threadGroup().name() + " " + vm.topLevelThreadGroups().getFirst().name() + " " + vm.allThreads().contains(main) + " "
            + describe(main.frame(0).thisObject()) + " " + main.frame(0).visibleVariableByName("list").genericSignature());
        var list = (ObjectReference) main.frame(0).getValue(main.frame(0).visibleVariableByName("list"));
        System.out.println("evaluated " + list.invokeMethod(main, list.referenceType().methodsByName("toString").getFirst(), List.of(), 0));
        main.frame(0).setValue(main.frame(0).visibleVariableByName("amount"), vm.mirrorOf(50));
        step("into", main, StepRequest.STEP_INTO);
        step("over", main, StepRequest.STEP_OVER);
        step("out", main, StepRequest.STEP_OUT);

        MethodExitRequest exits = requests.createMethodExitRequest();
        exits.addClassFilter(type);
        System.out.println("returned " + next(exits, MethodExitEvent.class).returnValue());
        var change = next(requests.createModificationWatchpointRequest(type.fieldByName("seen")), ModificationWatchpointEvent.class);
        System.out.println(change.field() + " from " + change.valueCurrent() + " to " + change.valueToBe() + " at " + change.location());
        MethodEntryRequest entries = requests.createMethodEntryRequest();
        entries.addClassFilter(type);
        System.out.println("entered " + next(entries, MethodEntryEvent.class).method());
        ExceptionRequest throwing = requests.createExceptionRequest(null, true, true);
        throwing.addClassFilter(type);
        var thrown = next(throwing, ExceptionEvent.class);
        System.out.println(describe(thrown.exception()) + " from " + thrown.location() + " to " + thrown.catchLocation());
        MonitorWaitRequest waits = requests.createMonitorWaitRequest();
        waits.addThreadFilter(main);
        System.out.println("waits for " + next(waits, MonitorWaitEvent.class).timeout());

        ThreadReference light = stopAt(type, 26);
        step("over", light, StepRequest.STEP_OVER);
        step("over a sleep", light, StepRequest.STEP_OVER);
        System.out.println("virtual " + light.isVirtual() + ", main is suspended " + main.isSuspended());
        vm.redefineClasses(Map.of(type, Files.readAllBytes(Path.of("new/Target.class"))));
        vm.dispose();
        System.out.println("status " + process.waitFor());
    }
}
