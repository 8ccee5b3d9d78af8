cmake_minimum_required(VERSION 3.20.6...3.28.0 FATAL_ERROR)

project(VSTAnnotator)

set(EXTENSION_HOMEPAGE "https://example.org/VSTAnnotator")
set(EXTENSION_CONTRIBUTORS "The VSTAnnotator project")
set(EXTENSION_DESCRIPTION "Proposes the visual semantic terms that describe an outlined lesion, explains each in HU and mm, takes a reader's corrections, and writes coded reports (RDF, DICOM SR, HTML). For research only.")
set(EXTENSION_ICONURL "${EXTENSION_HOMEPAGE}/raw/main/Resources/VSTAnnotator.png")
set(EXTENSION_SCREENSHOTURLS "${EXTENSION_HOMEPAGE}/raw/main/Resources/Screenshots/window.png")
set(EXTENSION_DEPENDS "NA")
set(EXTENSION_LICENSE_FILE ${CMAKE_CURRENT_SOURCE_DIR}/LICENSE)

find_package(Slicer REQUIRED)
include(${Slicer_USE_FILE})

add_subdirectory(VSTAnnotator)
install(FILES LICENSE DESTINATION ${Slicer_INSTALL_THIRDPARTY_SHARE_DIR}/${PROJECT_NAME} COMPONENT RuntimeLibraries)

include(${Slicer_EXTENSION_GENERATE_CONFIG})
include(${Slicer_EXTENSION_CPACK})
