//! The one table of opcodes. The decoder, the assemblers and the listings are driven by it.

use crate::instruction::{self, RawInstruction};
use crate::pool::byte_enum;
use crate::{BinaryOp, Condition, ElementType, Instruction, InvokeKind, Test, ValueType};

/// What follows an opcode's byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperandLayout {
    None,
    Byte,
    Short,
    /// A local's index: one byte, or two after `wide`.
    Local,
    /// A local's index and an amount: one byte each, or two after `wide`.
    Increment,
    /// A one-byte pool index.
    PoolByte,
    Pool,
    Branch,
    WideBranch,
    TableSwitch,
    LookupSwitch,
    /// A pool index, a count of argument slots, and a zero.
    InterfaceCall,
    /// A pool index and two zeros.
    DynamicCall,
    ArrayType,
    /// A pool index and a count of dimensions.
    MultiArray,
    /// Another instruction, with longer operands.
    Wide,
}

fn branch(test: Test, condition: Condition, target: i32) -> Instruction<'static> {
    Instruction::If { test, condition, target: target as usize }
}

macro_rules! opcodes {
    (
        |$a:ident, $b:ident, $switch:ident|
        $($byte:literal $variant:ident $mnemonic:literal $layout:ident $meaning:expr;)*
    ) => {
        byte_enum! {
            /// The first byte of an instruction. Its name is its mnemonic.
            Opcode { $($variant = $byte $mnemonic,)* }
        }

        impl Opcode {
            #[inline]
            pub fn layout(self) -> OperandLayout {
                match self { $(Self::$variant => OperandLayout::$layout,)* }
            }
        }

        impl<'a> RawInstruction<'a> {
            /// The normal form, or `None` for a `newarray` of an unknown type.
            #[inline(always)]
            pub fn meaning(&self) -> Option<Instruction<'a>> {
                use {BinaryOp::*, Condition::*, ElementType as E, Instruction::*, ValueType::*};
                let ($a, $b) = (self.first, self.second);
                let $switch: instruction::Switch<'a> = self.switch;
                Some(match self.opcode { $(Opcode::$variant => $meaning,)* })
            }
        }
    };
}

opcodes! {
    |a, b, switch|
    0x00 Nop             "nop"             None          Nop;
    0x01 AconstNull      "aconst_null"     None          ConstNull;
    0x02 IconstM1        "iconst_m1"       None          ConstInt(-1);
    0x03 Iconst0         "iconst_0"        None          ConstInt(0);
    0x04 Iconst1         "iconst_1"        None          ConstInt(1);
    0x05 Iconst2         "iconst_2"        None          ConstInt(2);
    0x06 Iconst3         "iconst_3"        None          ConstInt(3);
    0x07 Iconst4         "iconst_4"        None          ConstInt(4);
    0x08 Iconst5         "iconst_5"        None          ConstInt(5);
    0x09 Lconst0         "lconst_0"        None          ConstLong(0);
    0x0a Lconst1         "lconst_1"        None          ConstLong(1);
    0x0b Fconst0         "fconst_0"        None          ConstFloat(0.0);
    0x0c Fconst1         "fconst_1"        None          ConstFloat(1.0);
    0x0d Fconst2         "fconst_2"        None          ConstFloat(2.0);
    0x0e Dconst0         "dconst_0"        None          ConstDouble(0.0);
    0x0f Dconst1         "dconst_1"        None          ConstDouble(1.0);
    0x10 Bipush          "bipush"          Byte          ConstInt(a);
    0x11 Sipush          "sipush"          Short         ConstInt(a);
    0x12 Ldc             "ldc"             PoolByte      Ldc(a as u16);
    0x13 LdcW            "ldc_w"           Pool          Ldc(a as u16);
    0x14 Ldc2W           "ldc2_w"          Pool          Ldc2(a as u16);
    0x15 Iload           "iload"           Local         Load(Int, a as u16);
    0x16 Lload           "lload"           Local         Load(Long, a as u16);
    0x17 Fload           "fload"           Local         Load(Float, a as u16);
    0x18 Dload           "dload"           Local         Load(Double, a as u16);
    0x19 Aload           "aload"           Local         Load(Reference, a as u16);
    0x1a Iload0          "iload_0"         None          Load(Int, 0);
    0x1b Iload1          "iload_1"         None          Load(Int, 1);
    0x1c Iload2          "iload_2"         None          Load(Int, 2);
    0x1d Iload3          "iload_3"         None          Load(Int, 3);
    0x1e Lload0          "lload_0"         None          Load(Long, 0);
    0x1f Lload1          "lload_1"         None          Load(Long, 1);
    0x20 Lload2          "lload_2"         None          Load(Long, 2);
    0x21 Lload3          "lload_3"         None          Load(Long, 3);
    0x22 Fload0          "fload_0"         None          Load(Float, 0);
    0x23 Fload1          "fload_1"         None          Load(Float, 1);
    0x24 Fload2          "fload_2"         None          Load(Float, 2);
    0x25 Fload3          "fload_3"         None          Load(Float, 3);
    0x26 Dload0          "dload_0"         None          Load(Double, 0);
    0x27 Dload1          "dload_1"         None          Load(Double, 1);
    0x28 Dload2          "dload_2"         None          Load(Double, 2);
    0x29 Dload3          "dload_3"         None          Load(Double, 3);
    0x2a Aload0          "aload_0"         None          Load(Reference, 0);
    0x2b Aload1          "aload_1"         None          Load(Reference, 1);
    0x2c Aload2          "aload_2"         None          Load(Reference, 2);
    0x2d Aload3          "aload_3"         None          Load(Reference, 3);
    0x2e Iaload          "iaload"          None          ArrayLoad(E::Int);
    0x2f Laload          "laload"          None          ArrayLoad(E::Long);
    0x30 Faload          "faload"          None          ArrayLoad(E::Float);
    0x31 Daload          "daload"          None          ArrayLoad(E::Double);
    0x32 Aaload          "aaload"          None          ArrayLoad(E::Reference);
    0x33 Baload          "baload"          None          ArrayLoad(E::Byte);
    0x34 Caload          "caload"          None          ArrayLoad(E::Char);
    0x35 Saload          "saload"          None          ArrayLoad(E::Short);
    0x36 Istore          "istore"          Local         Store(Int, a as u16);
    0x37 Lstore          "lstore"          Local         Store(Long, a as u16);
    0x38 Fstore          "fstore"          Local         Store(Float, a as u16);
    0x39 Dstore          "dstore"          Local         Store(Double, a as u16);
    0x3a Astore          "astore"          Local         Store(Reference, a as u16);
    0x3b Istore0         "istore_0"        None          Store(Int, 0);
    0x3c Istore1         "istore_1"        None          Store(Int, 1);
    0x3d Istore2         "istore_2"        None          Store(Int, 2);
    0x3e Istore3         "istore_3"        None          Store(Int, 3);
    0x3f Lstore0         "lstore_0"        None          Store(Long, 0);
    0x40 Lstore1         "lstore_1"        None          Store(Long, 1);
    0x41 Lstore2         "lstore_2"        None          Store(Long, 2);
    0x42 Lstore3         "lstore_3"        None          Store(Long, 3);
    0x43 Fstore0         "fstore_0"        None          Store(Float, 0);
    0x44 Fstore1         "fstore_1"        None          Store(Float, 1);
    0x45 Fstore2         "fstore_2"        None          Store(Float, 2);
    0x46 Fstore3         "fstore_3"        None          Store(Float, 3);
    0x47 Dstore0         "dstore_0"        None          Store(Double, 0);
    0x48 Dstore1         "dstore_1"        None          Store(Double, 1);
    0x49 Dstore2         "dstore_2"        None          Store(Double, 2);
    0x4a Dstore3         "dstore_3"        None          Store(Double, 3);
    0x4b Astore0         "astore_0"        None          Store(Reference, 0);
    0x4c Astore1         "astore_1"        None          Store(Reference, 1);
    0x4d Astore2         "astore_2"        None          Store(Reference, 2);
    0x4e Astore3         "astore_3"        None          Store(Reference, 3);
    0x4f Iastore         "iastore"         None          ArrayStore(E::Int);
    0x50 Lastore         "lastore"         None          ArrayStore(E::Long);
    0x51 Fastore         "fastore"         None          ArrayStore(E::Float);
    0x52 Dastore         "dastore"         None          ArrayStore(E::Double);
    0x53 Aastore         "aastore"         None          ArrayStore(E::Reference);
    0x54 Bastore         "bastore"         None          ArrayStore(E::Byte);
    0x55 Castore         "castore"         None          ArrayStore(E::Char);
    0x56 Sastore         "sastore"         None          ArrayStore(E::Short);
    0x57 Pop             "pop"             None          Pop;
    0x58 Pop2            "pop2"            None          Pop2;
    0x59 Dup             "dup"             None          Dup;
    0x5a DupX1           "dup_x1"          None          DupX1;
    0x5b DupX2           "dup_x2"          None          DupX2;
    0x5c Dup2            "dup2"            None          Dup2;
    0x5d Dup2X1          "dup2_x1"         None          Dup2X1;
    0x5e Dup2X2          "dup2_x2"         None          Dup2X2;
    0x5f Swap            "swap"            None          Swap;
    0x60 Iadd            "iadd"            None          Binary(Add, Int);
    0x61 Ladd            "ladd"            None          Binary(Add, Long);
    0x62 Fadd            "fadd"            None          Binary(Add, Float);
    0x63 Dadd            "dadd"            None          Binary(Add, Double);
    0x64 Isub            "isub"            None          Binary(Sub, Int);
    0x65 Lsub            "lsub"            None          Binary(Sub, Long);
    0x66 Fsub            "fsub"            None          Binary(Sub, Float);
    0x67 Dsub            "dsub"            None          Binary(Sub, Double);
    0x68 Imul            "imul"            None          Binary(Mul, Int);
    0x69 Lmul            "lmul"            None          Binary(Mul, Long);
    0x6a Fmul            "fmul"            None          Binary(Mul, Float);
    0x6b Dmul            "dmul"            None          Binary(Mul, Double);
    0x6c Idiv            "idiv"            None          Binary(Div, Int);
    0x6d Ldiv            "ldiv"            None          Binary(Div, Long);
    0x6e Fdiv            "fdiv"            None          Binary(Div, Float);
    0x6f Ddiv            "ddiv"            None          Binary(Div, Double);
    0x70 Irem            "irem"            None          Binary(Rem, Int);
    0x71 Lrem            "lrem"            None          Binary(Rem, Long);
    0x72 Frem            "frem"            None          Binary(Rem, Float);
    0x73 Drem            "drem"            None          Binary(Rem, Double);
    0x74 Ineg            "ineg"            None          Negate(Int);
    0x75 Lneg            "lneg"            None          Negate(Long);
    0x76 Fneg            "fneg"            None          Negate(Float);
    0x77 Dneg            "dneg"            None          Negate(Double);
    0x78 Ishl            "ishl"            None          Binary(Shl, Int);
    0x79 Lshl            "lshl"            None          Binary(Shl, Long);
    0x7a Ishr            "ishr"            None          Binary(Shr, Int);
    0x7b Lshr            "lshr"            None          Binary(Shr, Long);
    0x7c Iushr           "iushr"           None          Binary(Ushr, Int);
    0x7d Lushr           "lushr"           None          Binary(Ushr, Long);
    0x7e Iand            "iand"            None          Binary(And, Int);
    0x7f Land            "land"            None          Binary(And, Long);
    0x80 Ior             "ior"             None          Binary(Or, Int);
    0x81 Lor             "lor"             None          Binary(Or, Long);
    0x82 Ixor            "ixor"            None          Binary(Xor, Int);
    0x83 Lxor            "lxor"            None          Binary(Xor, Long);
    0x84 Iinc            "iinc"            Increment     Iinc { local: a as u16, delta: b as i16 };
    0x85 I2l             "i2l"             None          Convert { from: Int, to: Long };
    0x86 I2f             "i2f"             None          Convert { from: Int, to: Float };
    0x87 I2d             "i2d"             None          Convert { from: Int, to: Double };
    0x88 L2i             "l2i"             None          Convert { from: Long, to: Int };
    0x89 L2f             "l2f"             None          Convert { from: Long, to: Float };
    0x8a L2d             "l2d"             None          Convert { from: Long, to: Double };
    0x8b F2i             "f2i"             None          Convert { from: Float, to: Int };
    0x8c F2l             "f2l"             None          Convert { from: Float, to: Long };
    0x8d F2d             "f2d"             None          Convert { from: Float, to: Double };
    0x8e D2i             "d2i"             None          Convert { from: Double, to: Int };
    0x8f D2l             "d2l"             None          Convert { from: Double, to: Long };
    0x90 D2f             "d2f"             None          Convert { from: Double, to: Float };
    0x91 I2b             "i2b"             None          Narrow(E::Byte);
    0x92 I2c             "i2c"             None          Narrow(E::Char);
    0x93 I2s             "i2s"             None          Narrow(E::Short);
    0x94 Lcmp            "lcmp"            None          Compare { operands: Long, unordered: 0 };
    0x95 Fcmpl           "fcmpl"           None          Compare { operands: Float, unordered: -1 };
    0x96 Fcmpg           "fcmpg"           None          Compare { operands: Float, unordered: 1 };
    0x97 Dcmpl           "dcmpl"           None          Compare { operands: Double, unordered: -1 };
    0x98 Dcmpg           "dcmpg"           None          Compare { operands: Double, unordered: 1 };
    0x99 Ifeq            "ifeq"            Branch        branch(Test::IntZero, Eq, a);
    0x9a Ifne            "ifne"            Branch        branch(Test::IntZero, Ne, a);
    0x9b Iflt            "iflt"            Branch        branch(Test::IntZero, Lt, a);
    0x9c Ifge            "ifge"            Branch        branch(Test::IntZero, Ge, a);
    0x9d Ifgt            "ifgt"            Branch        branch(Test::IntZero, Gt, a);
    0x9e Ifle            "ifle"            Branch        branch(Test::IntZero, Le, a);
    0x9f IfIcmpeq        "if_icmpeq"       Branch        branch(Test::Ints, Eq, a);
    0xa0 IfIcmpne        "if_icmpne"       Branch        branch(Test::Ints, Ne, a);
    0xa1 IfIcmplt        "if_icmplt"       Branch        branch(Test::Ints, Lt, a);
    0xa2 IfIcmpge        "if_icmpge"       Branch        branch(Test::Ints, Ge, a);
    0xa3 IfIcmpgt        "if_icmpgt"       Branch        branch(Test::Ints, Gt, a);
    0xa4 IfIcmple        "if_icmple"       Branch        branch(Test::Ints, Le, a);
    0xa5 IfAcmpeq        "if_acmpeq"       Branch        branch(Test::References, Eq, a);
    0xa6 IfAcmpne        "if_acmpne"       Branch        branch(Test::References, Ne, a);
    0xa7 Goto            "goto"            Branch        Goto(a as usize);
    0xa8 Jsr             "jsr"             Branch        Jsr(a as usize);
    0xa9 Ret             "ret"             Local         Ret(a as u16);
    0xaa Tableswitch     "tableswitch"     TableSwitch   Switch(switch);
    0xab Lookupswitch    "lookupswitch"    LookupSwitch  Switch(switch);
    0xac Ireturn         "ireturn"         None          Return(Some(Int));
    0xad Lreturn         "lreturn"         None          Return(Some(Long));
    0xae Freturn         "freturn"         None          Return(Some(Float));
    0xaf Dreturn         "dreturn"         None          Return(Some(Double));
    0xb0 Areturn         "areturn"         None          Return(Some(Reference));
    0xb1 Return          "return"          None          Return(None);
    0xb2 Getstatic       "getstatic"       Pool          GetStatic(a as u16);
    0xb3 Putstatic       "putstatic"       Pool          PutStatic(a as u16);
    0xb4 Getfield        "getfield"        Pool          GetField(a as u16);
    0xb5 Putfield        "putfield"        Pool          PutField(a as u16);
    0xb6 Invokevirtual   "invokevirtual"   Pool          Invoke(InvokeKind::Virtual, a as u16);
    0xb7 Invokespecial   "invokespecial"   Pool          Invoke(InvokeKind::Special, a as u16);
    0xb8 Invokestatic    "invokestatic"    Pool          Invoke(InvokeKind::Static, a as u16);
    0xb9 Invokeinterface "invokeinterface" InterfaceCall Invoke(InvokeKind::Interface, a as u16);
    0xba Invokedynamic   "invokedynamic"   DynamicCall   InvokeDynamic(a as u16);
    0xbb New             "new"             Pool          New(a as u16);
    0xbc Newarray        "newarray"        ArrayType     NewArray(E::from_array_type(a as u8)?);
    0xbd Anewarray       "anewarray"       Pool          NewReferenceArray(a as u16);
    0xbe Arraylength     "arraylength"     None          ArrayLength;
    0xbf Athrow          "athrow"          None          Throw;
    0xc0 Checkcast       "checkcast"       Pool          CheckCast(a as u16);
    0xc1 Instanceof      "instanceof"      Pool          InstanceOf(a as u16);
    0xc2 Monitorenter    "monitorenter"    None          MonitorEnter;
    0xc3 Monitorexit     "monitorexit"     None          MonitorExit;
    0xc4 Wide            "wide"            Wide          return None;
    0xc5 Multianewarray  "multianewarray"  MultiArray    NewMultiArray { class: a as u16, dimensions: b as u8 };
    0xc6 Ifnull          "ifnull"          Branch        branch(Test::Null, Eq, a);
    0xc7 Ifnonnull       "ifnonnull"       Branch        branch(Test::Null, Ne, a);
    0xc8 GotoW           "goto_w"          WideBranch    Goto(a as usize);
    0xc9 JsrW            "jsr_w"           WideBranch    Jsr(a as usize);
}
