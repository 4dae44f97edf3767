add_test(NAME layers COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/layers.sh ${PROJECT_SOURCE_DIR})
add_test(NAME docs COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/docs.sh ${PROJECT_SOURCE_DIR} ${CMAKE_C_COMPILER})
if(NOT COTAN_SANITIZE)
    add_test(NAME install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install.sh ${PROJECT_SOURCE_DIR}
                                  ${PROJECT_BINARY_DIR})
endif()
if(COTAN_EXAMPLES)
    add_test(NAME demo COMMAND fashion_mnist)
    set_tests_properties(demo PROPERTIES PASS_REGULAR_EXPRESSION "test accuracy (8[789]|9[0-9])\\."
        ENVIRONMENT "COTAN_CACHE=${COTAN_TEST_CACHE};OMP_WAIT_POLICY=passive")
endif()
