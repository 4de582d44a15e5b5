// The instruction set (JVMS 6.5), as one table.
#pragma once

/// X(mnemonic, opcode, length or 0 if it varies, what it pops, what it pushes, OpFlags)
///
/// Stack effects list values bottom first: I, J, F and D as in descriptors, A for a reference, R for a return address.
/// Lower-case letters are single slots of any kind that are only moved. "?" depends on the instruction's operands.
// clang-format off
#define CARAFE_BYTECODES(X) \
  X(nop, 0, 1, "", "", 0) \
  X(aconst_null, 1, 1, "", "A", 0) \
  X(iconst_m1, 2, 1, "", "I", 0) \
  X(iconst_0, 3, 1, "", "I", 0) \
  X(iconst_1, 4, 1, "", "I", 0) \
  X(iconst_2, 5, 1, "", "I", 0) \
  X(iconst_3, 6, 1, "", "I", 0) \
  X(iconst_4, 7, 1, "", "I", 0) \
  X(iconst_5, 8, 1, "", "I", 0) \
  X(lconst_0, 9, 1, "", "J", 0) \
  X(lconst_1, 10, 1, "", "J", 0) \
  X(fconst_0, 11, 1, "", "F", 0) \
  X(fconst_1, 12, 1, "", "F", 0) \
  X(fconst_2, 13, 1, "", "F", 0) \
  X(dconst_0, 14, 1, "", "D", 0) \
  X(dconst_1, 15, 1, "", "D", 0) \
  X(bipush, 16, 2, "", "I", 0) \
  X(sipush, 17, 3, "", "I", 0) \
  X(ldc, 18, 2, "?", "?", kThrows) \
  X(ldc_w, 19, 3, "?", "?", kThrows) \
  X(ldc2_w, 20, 3, "?", "?", kThrows) \
  X(iload, 21, 2, "", "I", kReadsLocal) \
  X(lload, 22, 2, "", "J", kReadsLocal) \
  X(fload, 23, 2, "", "F", kReadsLocal) \
  X(dload, 24, 2, "", "D", kReadsLocal) \
  X(aload, 25, 2, "", "A", kReadsLocal) \
  X(iload_0, 26, 1, "", "I", kReadsLocal) \
  X(iload_1, 27, 1, "", "I", kReadsLocal) \
  X(iload_2, 28, 1, "", "I", kReadsLocal) \
  X(iload_3, 29, 1, "", "I", kReadsLocal) \
  X(lload_0, 30, 1, "", "J", kReadsLocal) \
  X(lload_1, 31, 1, "", "J", kReadsLocal) \
  X(lload_2, 32, 1, "", "J", kReadsLocal) \
  X(lload_3, 33, 1, "", "J", kReadsLocal) \
  X(fload_0, 34, 1, "", "F", kReadsLocal) \
  X(fload_1, 35, 1, "", "F", kReadsLocal) \
  X(fload_2, 36, 1, "", "F", kReadsLocal) \
  X(fload_3, 37, 1, "", "F", kReadsLocal) \
  X(dload_0, 38, 1, "", "D", kReadsLocal) \
  X(dload_1, 39, 1, "", "D", kReadsLocal) \
  X(dload_2, 40, 1, "", "D", kReadsLocal) \
  X(dload_3, 41, 1, "", "D", kReadsLocal) \
  X(aload_0, 42, 1, "", "A", kReadsLocal) \
  X(aload_1, 43, 1, "", "A", kReadsLocal) \
  X(aload_2, 44, 1, "", "A", kReadsLocal) \
  X(aload_3, 45, 1, "", "A", kReadsLocal) \
  X(iaload, 46, 1, "AI", "I", kThrows) \
  X(laload, 47, 1, "AI", "J", kThrows) \
  X(faload, 48, 1, "AI", "F", kThrows) \
  X(daload, 49, 1, "AI", "D", kThrows) \
  X(aaload, 50, 1, "AI", "A", kThrows) \
  X(baload, 51, 1, "AI", "I", kThrows) \
  X(caload, 52, 1, "AI", "I", kThrows) \
  X(saload, 53, 1, "AI", "I", kThrows) \
  X(istore, 54, 2, "I", "", kWritesLocal) \
  X(lstore, 55, 2, "J", "", kWritesLocal) \
  X(fstore, 56, 2, "F", "", kWritesLocal) \
  X(dstore, 57, 2, "D", "", kWritesLocal) \
  X(astore, 58, 2, "A", "", kWritesLocal) \
  X(istore_0, 59, 1, "I", "", kWritesLocal) \
  X(istore_1, 60, 1, "I", "", kWritesLocal) \
  X(istore_2, 61, 1, "I", "", kWritesLocal) \
  X(istore_3, 62, 1, "I", "", kWritesLocal) \
  X(lstore_0, 63, 1, "J", "", kWritesLocal) \
  X(lstore_1, 64, 1, "J", "", kWritesLocal) \
  X(lstore_2, 65, 1, "J", "", kWritesLocal) \
  X(lstore_3, 66, 1, "J", "", kWritesLocal) \
  X(fstore_0, 67, 1, "F", "", kWritesLocal) \
  X(fstore_1, 68, 1, "F", "", kWritesLocal) \
  X(fstore_2, 69, 1, "F", "", kWritesLocal) \
  X(fstore_3, 70, 1, "F", "", kWritesLocal) \
  X(dstore_0, 71, 1, "D", "", kWritesLocal) \
  X(dstore_1, 72, 1, "D", "", kWritesLocal) \
  X(dstore_2, 73, 1, "D", "", kWritesLocal) \
  X(dstore_3, 74, 1, "D", "", kWritesLocal) \
  X(astore_0, 75, 1, "A", "", kWritesLocal) \
  X(astore_1, 76, 1, "A", "", kWritesLocal) \
  X(astore_2, 77, 1, "A", "", kWritesLocal) \
  X(astore_3, 78, 1, "A", "", kWritesLocal) \
  X(iastore, 79, 1, "AII", "", kThrows) \
  X(lastore, 80, 1, "AIJ", "", kThrows) \
  X(fastore, 81, 1, "AIF", "", kThrows) \
  X(dastore, 82, 1, "AID", "", kThrows) \
  X(aastore, 83, 1, "AIA", "", kThrows) \
  X(bastore, 84, 1, "AII", "", kThrows) \
  X(castore, 85, 1, "AII", "", kThrows) \
  X(sastore, 86, 1, "AII", "", kThrows) \
  X(pop, 87, 1, "a", "", kShuffles) \
  X(pop2, 88, 1, "ab", "", kShuffles) \
  X(dup, 89, 1, "a", "aa", kShuffles) \
  X(dup_x1, 90, 1, "ab", "bab", kShuffles) \
  X(dup_x2, 91, 1, "abc", "cabc", kShuffles) \
  X(dup2, 92, 1, "ab", "abab", kShuffles) \
  X(dup2_x1, 93, 1, "abc", "bcabc", kShuffles) \
  X(dup2_x2, 94, 1, "abcd", "cdabcd", kShuffles) \
  X(swap, 95, 1, "ab", "ba", kShuffles) \
  X(iadd, 96, 1, "II", "I", 0) \
  X(ladd, 97, 1, "JJ", "J", 0) \
  X(fadd, 98, 1, "FF", "F", 0) \
  X(dadd, 99, 1, "DD", "D", 0) \
  X(isub, 100, 1, "II", "I", 0) \
  X(lsub, 101, 1, "JJ", "J", 0) \
  X(fsub, 102, 1, "FF", "F", 0) \
  X(dsub, 103, 1, "DD", "D", 0) \
  X(imul, 104, 1, "II", "I", 0) \
  X(lmul, 105, 1, "JJ", "J", 0) \
  X(fmul, 106, 1, "FF", "F", 0) \
  X(dmul, 107, 1, "DD", "D", 0) \
  X(idiv, 108, 1, "II", "I", kThrows) \
  X(ldiv, 109, 1, "JJ", "J", kThrows) \
  X(fdiv, 110, 1, "FF", "F", 0) \
  X(ddiv, 111, 1, "DD", "D", 0) \
  X(irem, 112, 1, "II", "I", kThrows) \
  X(lrem, 113, 1, "JJ", "J", kThrows) \
  X(frem, 114, 1, "FF", "F", 0) \
  X(drem, 115, 1, "DD", "D", 0) \
  X(ineg, 116, 1, "I", "I", 0) \
  X(lneg, 117, 1, "J", "J", 0) \
  X(fneg, 118, 1, "F", "F", 0) \
  X(dneg, 119, 1, "D", "D", 0) \
  X(ishl, 120, 1, "II", "I", 0) \
  X(lshl, 121, 1, "JI", "J", 0) \
  X(ishr, 122, 1, "II", "I", 0) \
  X(lshr, 123, 1, "JI", "J", 0) \
  X(iushr, 124, 1, "II", "I", 0) \
  X(lushr, 125, 1, "JI", "J", 0) \
  X(iand, 126, 1, "II", "I", 0) \
  X(land, 127, 1, "JJ", "J", 0) \
  X(ior, 128, 1, "II", "I", 0) \
  X(lor, 129, 1, "JJ", "J", 0) \
  X(ixor, 130, 1, "II", "I", 0) \
  X(lxor, 131, 1, "JJ", "J", 0) \
  X(iinc, 132, 3, "", "", kReadsLocal | kWritesLocal) \
  X(i2l, 133, 1, "I", "J", 0) \
  X(i2f, 134, 1, "I", "F", 0) \
  X(i2d, 135, 1, "I", "D", 0) \
  X(l2i, 136, 1, "J", "I", 0) \
  X(l2f, 137, 1, "J", "F", 0) \
  X(l2d, 138, 1, "J", "D", 0) \
  X(f2i, 139, 1, "F", "I", 0) \
  X(f2l, 140, 1, "F", "J", 0) \
  X(f2d, 141, 1, "F", "D", 0) \
  X(d2i, 142, 1, "D", "I", 0) \
  X(d2l, 143, 1, "D", "J", 0) \
  X(d2f, 144, 1, "D", "F", 0) \
  X(i2b, 145, 1, "I", "I", 0) \
  X(i2c, 146, 1, "I", "I", 0) \
  X(i2s, 147, 1, "I", "I", 0) \
  X(lcmp, 148, 1, "JJ", "I", 0) \
  X(fcmpl, 149, 1, "FF", "I", 0) \
  X(fcmpg, 150, 1, "FF", "I", 0) \
  X(dcmpl, 151, 1, "DD", "I", 0) \
  X(dcmpg, 152, 1, "DD", "I", 0) \
  X(ifeq, 153, 3, "I", "", kBranches) \
  X(ifne, 154, 3, "I", "", kBranches) \
  X(iflt, 155, 3, "I", "", kBranches) \
  X(ifge, 156, 3, "I", "", kBranches) \
  X(ifgt, 157, 3, "I", "", kBranches) \
  X(ifle, 158, 3, "I", "", kBranches) \
  X(if_icmpeq, 159, 3, "II", "", kBranches) \
  X(if_icmpne, 160, 3, "II", "", kBranches) \
  X(if_icmplt, 161, 3, "II", "", kBranches) \
  X(if_icmpge, 162, 3, "II", "", kBranches) \
  X(if_icmpgt, 163, 3, "II", "", kBranches) \
  X(if_icmple, 164, 3, "II", "", kBranches) \
  X(if_acmpeq, 165, 3, "AA", "", kBranches) \
  X(if_acmpne, 166, 3, "AA", "", kBranches) \
  X(goto_, 167, 3, "", "", kBranches | kStops) \
  X(jsr, 168, 3, "", "R", kBranches | kStops) \
  X(ret, 169, 2, "", "", kReadsLocal | kStops) \
  X(tableswitch, 170, 0, "I", "", kSwitches | kStops) \
  X(lookupswitch, 171, 0, "I", "", kSwitches | kStops) \
  X(ireturn, 172, 1, "I", "", kReturns | kStops) \
  X(lreturn, 173, 1, "J", "", kReturns | kStops) \
  X(freturn, 174, 1, "F", "", kReturns | kStops) \
  X(dreturn, 175, 1, "D", "", kReturns | kStops) \
  X(areturn, 176, 1, "A", "", kReturns | kStops) \
  X(return_, 177, 1, "", "", kReturns | kStops) \
  X(getstatic, 178, 3, "?", "?", kThrows) \
  X(putstatic, 179, 3, "?", "?", kThrows) \
  X(getfield, 180, 3, "?", "?", kThrows) \
  X(putfield, 181, 3, "?", "?", kThrows) \
  X(invokevirtual, 182, 3, "?", "?", kInvokes | kThrows) \
  X(invokespecial, 183, 3, "?", "?", kInvokes | kThrows) \
  X(invokestatic, 184, 3, "?", "?", kInvokes | kThrows) \
  X(invokeinterface, 185, 5, "?", "?", kInvokes | kThrows) \
  X(invokedynamic, 186, 5, "?", "?", kInvokes | kThrows) \
  X(new_, 187, 3, "", "A", kThrows) \
  X(newarray, 188, 2, "I", "A", kThrows) \
  X(anewarray, 189, 3, "I", "A", kThrows) \
  X(arraylength, 190, 1, "A", "I", kThrows) \
  X(athrow, 191, 1, "A", "", kThrows | kStops) \
  X(checkcast, 192, 3, "A", "A", kThrows) \
  X(instanceof, 193, 3, "A", "I", kThrows) \
  X(monitorenter, 194, 1, "A", "", kThrows) \
  X(monitorexit, 195, 1, "A", "", kThrows) \
  X(wide, 196, 0, "", "", 0) \
  X(multianewarray, 197, 4, "?", "?", kThrows) \
  X(ifnull, 198, 3, "A", "", kBranches) \
  X(ifnonnull, 199, 3, "A", "", kBranches) \
  X(goto_w, 200, 5, "", "", kBranches | kStops) \
  X(jsr_w, 201, 5, "", "R", kBranches | kStops)
// clang-format on
