; package.py defines VERSION, HOME (the Java home to pack), REGISTER (see register.cpp), REMOVE_FILES and OUTPUT.
Target amd64-unicode
SetCompressor zlib
ManifestDPIAware true
RequestExecutionLevel admin
AllowSkipFiles off

!include FileFunc.nsh
!include LogicLib.nsh
!include MUI2.nsh
!include Sections.nsh
!include WinVer.nsh

!define KEY "Software\Carafe"
!define UNINSTALL_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\Carafe"

Name "Carafe"
Caption "Carafe ${VERSION} Setup"
BrandingText "Carafe ${VERSION}"
OutFile "${OUTPUT}"
InstallDir "$PROGRAMFILES64\Carafe"

Var Installed ; The folder of the version that is being upgraded.

!define MUI_ICON "..\carafe.ico"
!define MUI_UNICON "..\carafe.ico"
!define MUI_COMPONENTSPAGE_NODESC
!insertmacro MUI_PAGE_COMPONENTS
!define MUI_PAGE_CUSTOMFUNCTION_PRE SkipInUpgrade
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

VIProductVersion "${VERSION}.0"
VIAddVersionKey ProductName "Carafe"
VIAddVersionKey FileDescription "Carafe Setup"
VIAddVersionKey FileVersion "${VERSION}"
VIAddVersionKey LegalCopyright "See the folder legal"

!macro Fail message
  MessageBox MB_ICONSTOP "${message}" /SD IDOK
  SetErrorLevel 2
  Abort "${message}"
!macroend

; A loaded library cannot be opened for writing, nor replaced.
!macro RefuseWhileRunning
  ${DoWhile} ${FileExists} "$INSTDIR\bin\server\jvm.dll"
    ClearErrors
    FileOpen $0 "$INSTDIR\bin\server\jvm.dll" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    ${IfNot} ${Cmd} `MessageBox MB_RETRYCANCEL "Close the programs that run on Carafe first." /SD IDCANCEL IDRETRY`
      SetErrorLevel 3
      Abort "Carafe is in use. Nothing was changed."
    ${EndIf}
  ${Loop}
!macroend

!macro UnpackRegister
  InitPluginsDir
  File "/oname=$PLUGINSDIR\register.exe" "${REGISTER}"
!macroend

!macro Register verb setting
  nsExec::ExecToLog '"$PLUGINSDIR\register.exe" ${verb} ${setting} "$INSTDIR"'
  Pop $0
  ${If} $0 != 0
    !insertmacro Fail "Cannot ${verb} the setting ${setting}."
  ${EndIf}
!macroend

!macro AnnounceEnvironment
  SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=2000
!macroend

Section "Carafe" Runtime
  SectionIn RO
  ${If} $Installed != ""
    !insertmacro RefuseWhileRunning
    ; Only the earlier version knows which files are its own.
    ExecWait '"$INSTDIR\uninstall.exe" /S /UPGRADE _?=$INSTDIR'
  ${ElseIf} ${FileExists} "$INSTDIR\bin\java.exe"
    !insertmacro Fail "$INSTDIR holds another Java. Choose another folder."
  ${EndIf}

  SetOutPath "$INSTDIR"
  File /r "${HOME}\*"
  WriteUninstaller "$INSTDIR\uninstall.exe"
  WriteRegStr HKLM "${KEY}" JavaHome "$INSTDIR"
  WriteRegStr HKLM "${UNINSTALL_KEY}" DisplayName "Carafe"
  WriteRegStr HKLM "${UNINSTALL_KEY}" DisplayVersion "${VERSION}"
  WriteRegStr HKLM "${UNINSTALL_KEY}" DisplayIcon "$INSTDIR\bin\java.exe"
  WriteRegStr HKLM "${UNINSTALL_KEY}" InstallLocation "$INSTDIR"
  WriteRegStr HKLM "${UNINSTALL_KEY}" UninstallString '"$INSTDIR\uninstall.exe"'
  WriteRegStr HKLM "${UNINSTALL_KEY}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
  WriteRegDWORD HKLM "${UNINSTALL_KEY}" NoModify 1
  WriteRegDWORD HKLM "${UNINSTALL_KEY}" NoRepair 1
  SectionGetSize ${Runtime} $0
  WriteRegDWORD HKLM "${UNINSTALL_KEY}" EstimatedSize $0
SectionEnd

Section "Open .jar files with Carafe" Jar
SectionEnd
Section "Put Carafe first on PATH" Path
SectionEnd
Section /o "Set JAVA_HOME" JavaHome
SectionEnd

!macro Apply section setting
  ${If} ${SectionIsSelected} ${section}
    !insertmacro Register add ${setting}
  ${Else}
    !insertmacro Register remove ${setting}
  ${EndIf}
!macroend

Section -Settings
  !insertmacro UnpackRegister
  !insertmacro Apply ${Jar} jar
  !insertmacro Apply ${Path} path
  !insertmacro Apply ${JavaHome} java-home
  !insertmacro AnnounceEnvironment
SectionEnd

; The command line decides, and otherwise what was chosen last time.
!macro Choose section setting option
  ClearErrors
  ${GetOptions} $R0 "/${option}=" $0
  ${If} ${Errors}
    StrCpy $0 default
    ${If} $Installed != ""
      ReadRegStr $0 HKLM "${KEY}\Changes\${setting}" Made
      IntOp $0 $0 + 0
    ${EndIf}
  ${EndIf}
  ${If} $0 == 1
    !insertmacro SelectSection ${section}
  ${ElseIf} $0 == 0
    !insertmacro UnselectSection ${section}
  ${ElseIf} $0 != default
    !insertmacro Fail "/${option}= takes 0 or 1."
  ${EndIf}
!macroend

Function .onInit
  ${IfNot} ${AtLeastWin10}
    !insertmacro Fail "Carafe needs Windows 10 or newer."
  ${EndIf}
  SetRegView 64
  ReadRegStr $Installed HKLM "${KEY}" JavaHome
  ${If} $Installed != ""
    StrCpy $INSTDIR $Installed
  ${EndIf}
  ${GetParameters} $R0
  !insertmacro Choose ${Jar} jar JAR
  !insertmacro Choose ${Path} path PATH
  !insertmacro Choose ${JavaHome} java-home JAVA_HOME
FunctionEnd

Function SkipInUpgrade
  ${If} $Installed != ""
    Abort
  ${EndIf}
FunctionEnd

Section Uninstall
  SetRegView 64
  !insertmacro RefuseWhileRunning
  ; File by file, so that what the user has put there stays.
  !include "${REMOVE_FILES}"

  ${GetParameters} $R0
  ClearErrors
  ${GetOptions} $R0 /UPGRADE $0
  ${If} ${Errors}
    !insertmacro UnpackRegister
    !insertmacro Register remove jar
    !insertmacro Register remove path
    !insertmacro Register remove java-home
    !insertmacro AnnounceEnvironment
    DeleteRegKey HKLM "${KEY}"
    DeleteRegKey HKLM "${UNINSTALL_KEY}"
    Delete "$INSTDIR\uninstall.exe"
    RMDir "$INSTDIR"
  ${EndIf}
SectionEnd
