- id: asmlint
  name: asmlint
  description: Check AMDGPU assembly for hazards, missing waits and barriers, and bank conflicts
  entry: asmlint check --force-exclude
  language: python
  files: (?i)\.(s|asm|amdgcn)$
  require_serial: true # asmlint uses every core itself

- id: asmlint-fix
  name: asmlint --fix
  description: Apply asmlint's safe fixes to AMDGPU assembly, and report what is left
  entry: asmlint check --force-exclude --fix
  language: python
  files: (?i)\.(s|asm|amdgcn)$
  require_serial: true
