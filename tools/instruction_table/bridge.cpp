// A C interface to LLVM's AMDGPU assembler, printer and descriptors, loaded by bridge.py.
// Answers are JSON, valid until the next call.

#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCCodeEmitter.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCInst.h"
#include "llvm/MC/MCInstPrinter.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCObjectFileInfo.h"
#include "llvm/MC/MCParser/AsmLexer.h"
#include "llvm/MC/MCParser/MCAsmParser.h"
#include "llvm/MC/MCParser/MCTargetAsmParser.h"
#include "llvm/MC/MCRegisterInfo.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/MCTargetOptions.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;

// LLVM does not install the headers that declare these.
namespace llvm::AMDGPU {
enum class OpName : uint8_t;
OpName getOperandIdxName(uint16_t, int16_t);
bool getMAIIsDGEMM(unsigned);
bool getMAIIsGFX940XDL(unsigned);
bool getWMMAIsXDL(unsigned);
} // namespace llvm::AMDGPU
extern "C" void LLVMInitializeAMDGPUTargetInfo();
extern "C" void LLVMInitializeAMDGPUTargetMC();
extern "C" void LLVMInitializeAMDGPUAsmParser();

namespace {

struct Recorder : MCStreamer {
  MCInst last;
  explicit Recorder(MCContext &context) : MCStreamer(context) {}
  void emitInstruction(const MCInst &inst, const MCSubtargetInfo &) override { last = inst; }
  bool emitSymbolAttribute(MCSymbol *, MCSymbolAttr) override { return true; }
  void emitCommonSymbol(MCSymbol *, uint64_t, Align) override {}
};

struct Session {
  MCTargetOptions options;
  SourceMgr sources;
  char *line;
  std::string error;
  MCRegisterInfo *registers;
  MCAsmInfo *syntax;
  MCInstrInfo *opcodes;
  MCSubtargetInfo *subtarget;
  Recorder *recorder;
  MCAsmParser *parser;
  MCTargetAsmParser *assembler;
  MCInstPrinter *printer;
  MCCodeEmitter *emitter;
};

constexpr size_t LineCapacity = 1024;

const char *answer(json::Value value) {
  static std::string text;
  text.clear();
  raw_string_ostream(text) << value;
  return text.c_str();
}

// Reads one statement. Returns true on failure, as LLVM's parsers do.
bool parse(Session &s, const char *text, OperandVector &operands) {
  int length = snprintf(s.line, LineCapacity, "%s\n", text);
  s.parser->getLexer().setBuffer(StringRef(s.line, length));
  while (s.parser->getTok().getLoc().getPointer() != s.line ||
         s.parser->getTok().isNot(AsmToken::Identifier))
    s.parser->getLexer().Lex();
  AsmToken name = s.parser->getTok();
  s.parser->Lex();
  ParseInstructionInfo info;
  return s.assembler->parseInstruction(info, name.getString(), name.getLoc(), operands) ||
         s.parser->hasPendingError();
}

} // namespace

extern "C" {

// Sessions last as long as the process.
Session *open_session(const char *processor, const char *features) {
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUAsmParser();
  Triple triple("amdgcn-amd-amdhsa");
  auto *s = new Session;
  const Target *target = TargetRegistry::lookupTarget(triple, s->error);
  auto buffer = WritableMemoryBuffer::getNewMemBuffer(LineCapacity);
  s->line = buffer->getBufferStart();
  s->sources.AddNewSourceBuffer(std::move(buffer), SMLoc());
  s->sources.setDiagHandler(
      [](const SMDiagnostic &diagnostic, void *session) {
        std::string &error = static_cast<Session *>(session)->error;
        if (error.empty())
          error = diagnostic.getMessage().str();
      },
      s);
  s->registers = target->createMCRegInfo(triple);
  s->syntax = target->createMCAsmInfo(*s->registers, triple, s->options);
  s->opcodes = target->createMCInstrInfo();
  s->subtarget = target->createMCSubtargetInfo(triple, processor, features);
  auto *context = new MCContext(triple, s->syntax, s->registers, s->subtarget, &s->sources);
  context->setObjectFileInfo(target->createMCObjectFileInfo(*context, false));
  s->recorder = new Recorder(*context);
  target->createNullTargetStreamer(*s->recorder);
  s->parser = createMCAsmParser(s->sources, *context, *s->recorder, *s->syntax);
  s->assembler = target->createMCAsmParser(*s->subtarget, *s->parser, *s->opcodes, s->options);
  s->parser->setTargetParser(*s->assembler);
  s->printer = target->createMCInstPrinter(triple, 0, *s->syntax, *s->opcodes, *s->registers);
  s->emitter = target->createMCCodeEmitter(*s->opcodes, *context);
  return s;
}

// The assembler predicates that hold, numbered as in the match tables.
const char *predicates(Session *s) {
  json::Array bits;
  const FeatureBitset &available = s->assembler->getAvailableFeatures();
  for (unsigned bit = 0; bit < available.size(); ++bit)
    if (available[bit])
      bits.push_back(bit);
  return answer(std::move(bits));
}

const char *opcode_names(Session *s) {
  json::Array names;
  for (unsigned opcode = 0; opcode < s->opcodes->getNumOpcodes(); ++opcode)
    names.push_back(s->opcodes->getName(opcode));
  return answer(std::move(names));
}

const char *register_class(Session *s, int id) {
  const MCRegisterClass &members = s->registers->getRegClass(id);
  json::Object numbers;
  for (MCPhysReg number : members)
    numbers[s->registers->getName(number)] = number;
  return answer(json::Object{{"name", s->registers->getRegClassName(&members)},
                             {"bits", members.getSizeInBits()},
                             {"members", std::move(numbers)}});
}

const char *describe(Session *s, int opcode) {
  const MCInstrDesc &desc = s->opcodes->get(opcode);
  unsigned mode = s->subtarget->getHwMode(MCSubtargetInfo::HwMode_RegInfo);
  json::Array operands, uses, defs;
  for (unsigned index = 0; index < desc.getNumOperands(); ++index) {
    const MCOperandInfo &info = desc.operands()[index];
    AMDGPU::OpName name = AMDGPU::getOperandIdxName(opcode, index);
    operands.push_back(json::Array{int(name), s->opcodes->getOpRegClassID(info, mode),
                                   info.OperandType,
                                   desc.getOperandConstraint(index, MCOI::TIED_TO)});
  }
  for (MCPhysReg number : desc.implicit_uses())
    uses.push_back(s->registers->getName(number));
  for (MCPhysReg number : desc.implicit_defs())
    defs.push_back(s->registers->getName(number));
  const MCSchedModel &model = s->subtarget->getSchedModel();
  const MCSchedClassDesc *timing = model.getSchedClassDesc(desc.getSchedClass());
  bool timed = timing->isValid() && !timing->isVariant();
  return answer(json::Object{
      {"operands", std::move(operands)},
      {"results", desc.getNumDefs()},
      {"uses", std::move(uses)},
      {"defs", std::move(defs)},
      {"size", desc.getSize()},
      {"flags", desc.getFlags()},
      {"target_flags", desc.TSFlags},
      {"latency", timed ? MCSchedModel::computeInstrLatency(*s->subtarget, *timing) : 0},
      {"dgemm", AMDGPU::getMAIIsDGEMM(opcode)},
      {"xdl", AMDGPU::getMAIIsGFX940XDL(opcode) || AMDGPU::getWMMAIsXDL(opcode)}});
}

// Each value is a register number, or 0 for an immediate zero.
const char *print(Session *s, int opcode, const int *values) {
  MCInst inst;
  inst.setOpcode(opcode);
  for (unsigned index = 0; index < s->opcodes->get(opcode).getNumOperands(); ++index)
    inst.addOperand(values[index] ? MCOperand::createReg(values[index]) : MCOperand::createImm(0));
  std::string text;
  raw_string_ostream out(text);
  s->printer->printInst(&inst, 0, "", *s->subtarget, out);
  return answer(text);
}

// The mnemonic after the assembler has applied its aliases, in single quotes.
const char *resolve_alias(Session *s, const char *mnemonic) {
  SmallVector<std::unique_ptr<MCParsedAsmOperand>, 8> operands;
  parse(*s, mnemonic, operands);
  s->parser->clearPendingErrors();
  std::string text;
  raw_string_ostream out(text);
  operands[0]->print(out, *s->syntax);
  return answer(text);
}

// Returns the opcode, or -1 with the reason in last_error().
int assemble(Session *s, const char *text) {
  SmallVector<std::unique_ptr<MCParsedAsmOperand>, 16> operands;
  unsigned opcode;
  uint64_t culprit;
  s->error.clear();
  bool failed = parse(*s, text, operands) ||
                s->assembler->matchAndEmitInstruction(SMLoc::getFromPointer(s->line), opcode,
                                                      operands, *s->recorder, culprit, false);
  failed |= s->parser->printPendingErrors();
  return failed ? -1 : s->recorder->last.getOpcode();
}

const char *last_error(Session *s) { return answer(s->error); }

// The operands of the instruction last assembled: register names, numbers, or null for symbols.
const char *last_operands(Session *s) {
  json::Array values;
  for (const MCOperand &operand : s->recorder->last) {
    if (operand.isReg())
      values.push_back(s->registers->getName(operand.getReg()));
    else if (operand.isImm())
      values.push_back(operand.getImm());
    else
      values.push_back(nullptr);
  }
  return answer(std::move(values));
}

int last_size(Session *s) {
  SmallVector<char, 32> bytes;
  SmallVector<MCFixup, 2> fixups;
  s->emitter->encodeInstruction(s->recorder->last, bytes, fixups, *s->subtarget);
  return bytes.size();
}
}
